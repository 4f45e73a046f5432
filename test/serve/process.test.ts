// The `serve` command as an operator meets it: flags, variables, signals and crashes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { Agent } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import request from 'supertest';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findModels } from '../../src/serve/find-models.js';
import { startServer } from '../../src/serve/server.js';
import { resolveSettings } from '../../src/serve/settings.js';
import { colourModel, plainPng, SLOW_BALLAST, writeFolder } from '../model/colour-model.js';
import { expectInSpec, openUpload } from './helpers.js';

const png = await plainPng([200, 0, 0]);
const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

async function serve(args, env = {}) {
  const child = spawn(process.execPath, ['dist/cli/main.js', 'serve', '--port=0', ...args], {
    env: { ...process.env, OODSCREEN_DEVICE: 'cpu', OODSCREEN_WORKERS: '1', ...env },
  });
  onTestFinished(() => child.kill('SIGKILL'));
  const lines = [];
  createInterface(child.stderr).on('line', (line) => lines.push(line));
  // The workers share this stderr, so it closes only when every one of them has gone.
  const exit = once(child, 'close').then(([code]) => code);
  const logged = (text) => lines.filter((line) => line.includes(text)).map((line) => JSON.parse(line));
  await until(() => expect(logged('listening on'), lines.join('\n')).toHaveLength(1));
  return { child, exit, lines, logged, url: logged('listening on')[0].url };
}

test('variables set every option, and flags override them', async () => {
  const models = writeFolder({ 'a/model.onnx': colourModel(), 'b/model.onnx': colourModel() });
  const { url, child, exit, logged } = await serve(['--base-path=/flag'], {
    OODSCREEN_MODELS: models,
    OODSCREEN_DEFAULT_MODEL: 'b',
    OODSCREEN_BASE_PATH: '/variable',
    OODSCREEN_MAX_IMAGE_MIB: '',
    OODSCREEN_HOST: '',
    OODSCREEN_SHUTDOWN_DELAY: '1000',
  });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/flag$/);
  expect((await request(url).post('/v1/classify').send(png)).body.model).toBe('b');
  expect(logged('model loaded')).toMatchObject(['a', 'b'].map((model) => ({ model, device: 'cpu' })));
  child.kill('SIGINT');
  expect(await exit).toBe(0);
});

test('after SIGTERM it is unready, serves on, finishes its requests and exits 0', async () => {
  const slow = writeFolder({ 'model.onnx': colourModel({ ballast: SLOW_BALLAST }) });
  const { url, child, exit, logged } = await serve([slow, '--shutdown-delay=1000']);
  await request(url)
    .get('/healthz')
    .agent(new Agent({ keepAlive: true }))
    .expect('Connection', 'keep-alive');
  connect(new URL(url).port, '127.0.0.1');
  const upload = openUpload(url, png.length);
  await upload.invited;

  // As a service manager does, to every process.
  for (const pid of [child.pid, logged('worker ready')[0].worker]) process.kill(pid, 'SIGTERM');
  await until(async () =>
    expect(expectInSpec('/readyz', await request(url).get('/readyz')).status).toBe(503),
  );
  await request(url)
    .get('/healthz')
    .set('Connection', 'keep-alive')
    .expect(200)
    .expect('Connection', 'close');
  await request(url).post('/v1/classify').send(png).expect(200);

  child.kill('SIGINT');
  await until(() => expect(request(url).get('/healthz')).rejects.toThrow('ECONNREFUSED'));
  upload.request.end(png);
  expect((await upload.reply).body.label).toBe('red');
  expect(await exit).toBe(0);
  expect(logged('cutting off')).toEqual([]);
});

test('a dead worker is replaced and its budget freed; if it cannot be, the server exits 1', async () => {
  const folder = writeFolder();
  const { url, exit, lines, logged } = await serve([folder, '--upload-budget-mib=2']);
  const lost = openUpload(url, 2 ** 20);
  await lost.invited;
  process.kill(logged('worker ready')[0].worker, 'SIGKILL');
  const large = Buffer.concat([png], 2 ** 20);
  await Promise.all([1, 2, 3].map(() => request(url).post('/v1/classify').send(large).expect(200)));
  expect(await lost.reply).toEqual({ error: 'ECONNRESET' });
  expect(logged('worker died')).toMatchObject([{ level: 'error', cause: 'SIGKILL' }]);

  writeFileSync(join(folder, 'model.onnx'), 'overwritten');
  process.kill(logged('worker ready')[1].worker, 'SIGKILL');
  expect(await exit).toBe(1);
  expect(lines.at(-1)).toMatch(/^oodscreen: .*model\.onnx is damaged/);
});

test('no worker outlives a killed server', async () => {
  const { child, exit } = await serve([writeFolder(), '--workers=2']);
  child.kill('SIGKILL');
  expect(await exit).toBeNull();
});

test('a taken port and a broken model are named at the start', async () => {
  const options = { models: writeFolder(), port: 0, device: 'cpu', workers: 1, logLevel: 'silent' };
  const server = await startServer(options);
  const port = Number(new URL(server.url).port);
  await expect(startServer({ ...options, port })).rejects.toThrow(/Cannot listen.*already in use/);
  await server.close(0);
  const models = writeFolder({ 'good/model.onnx': colourModel(), 'bad/model.onnx': 'text' });
  await expect(startServer({ ...options, port, models })).rejects.toThrow(/bad.model\.onnx is damaged/);
});

test('the default model is fashion among the shipped ones, or else the first by name', () => {
  const models = writeFolder({ 'fashion/model.onnx': '', 'Zoo.onnx': '', 'cifar10/model.onnx': '' });
  expect(resolveSettings({})).toMatchObject({
    models: join(process.cwd(), 'models'),
    defaultModel: 'fashion',
  });
  expect(findModels(models, resolveSettings({ models }).defaultModel).defaultModel).toBe('cifar10');
});

test('settings that cannot work are refused', () => {
  expect(() => findModels(writeFolder({}))).toThrow('holds no model');
  expect(() => findModels(writeFolder(), 'other')).toThrow(/"other" is not in .*which has: colours/);
  expect(() => findModels(writeFolder({ 'a.onnx': '', 'a/model.onnx': '' }))).toThrow('two models named "a"');
  expect(() => resolveSettings({ basePath: '/a/:b' })).toThrow('base path');
  expect(() => resolveSettings({ port: 80800 })).toThrow('no port 80800');
});
