// No GPU is used: "CUDA" sessions are CPU sessions that record what they are given.
import { beforeEach, expect, test, vi } from 'vitest';
import { UserError } from '../../src/errors.js';
import { loadModel } from '../../src/model/model.js';
import { colourModel, distinctColours, int8Of, plainImage, writeFolder } from './colour-model.js';

const gpu = vi.hoisted(() => ({ sessions: [], room: 0, installed: true }));

vi.mock('node:fs', async (original) => {
  const fs = await original();
  const existsSync = (path) => !path.endsWith('providers_cuda.so') && fs.existsSync(path);
  return { ...fs, existsSync };
});

vi.mock('../../src/runtime/cuda.js', async (original) => {
  const real = await original();
  return { ...real, requireCudaProvider: () => gpu.installed || real.requireCudaProvider() };
});

vi.mock('../../src/runtime/session-thread.js', async (original) => {
  const real = await original();
  const { openSession } = await import('../../src/runtime/session.js');
  const openSessionThread = async (bytes, options) => {
    if (options.device === 'cpu' || !gpu.installed) return real.openSessionThread(bytes, options);
    if (gpu.sessions.length >= gpu.room) throw new Error('CUDA failure 2: out of memory');
    const session = await openSession(bytes, { ...options, device: 'cpu' });
    const record = { batchSizes: new Set(), open: true };
    gpu.sessions.push(record);
    return {
      run(feeds, outputs) {
        record.batchSizes.add(feeds.image.dims[0]);
        return session.run(feeds, outputs);
      },
      close() {
        record.open = false;
        return session.close();
      },
    };
  };
  return { openSessionThread };
});

const folder = writeFolder({ 'model.onnx': colourModel(), 'model.int8.onnx': int8Of(colourModel()) });

beforeEach(() => {
  Object.assign(gpu, { sessions: [], room: 3, installed: true });
});

test('auto takes CUDA and fp32, and each session sees one batch size only', async () => {
  const model = await loadModel(folder);
  expect([model.device, model.precision]).toEqual(['cuda', 'fp32']);
  for (const count of [1, 2, 5, 9, 10, 70, 140]) {
    const images = distinctColours(count).map((colour) => plainImage(colour));
    const scores = images.map((_, index) => expect.closeTo((250 + index) / 255, 5));
    const results = await Promise.all(images.map((image) => model.classify(image)));
    expect(results.map(({ ood }) => ood.score)).toEqual(scores);
    const outputs = await model.predict(Buffer.concat(images.map(({ data }) => data)), count);
    expect([...outputs.ood_score]).toEqual(scores);
  }
  await model.close();
  expect(gpu.sessions).toEqual([1, 8, 64].map((size) => ({ batchSizes: new Set([size]), open: false })));
});

test.each([{ device: 'cpu' }, { precision: 'int8' }])('%o leaves the GPU alone', async (options) => {
  const model = await loadModel(folder, { ...options, cores: 1 });
  await model.close();
  expect([model.device, model.precision, gpu.sessions]).toEqual(['cpu', 'int8', []]);
});

test('int8 on CUDA is refused', async () => {
  await expect(loadModel(folder, { device: 'cuda', precision: 'int8' })).rejects.toThrow('only on the CPU');
});

test('auto frees a GPU that fails half way, says why once, and takes int8 on the CPU', async () => {
  gpu.room = 2;
  const report = vi.fn();
  const model = await loadModel(folder, { report, cores: 1 });
  await model.close();
  expect([model.device, model.precision]).toEqual(['cpu', 'int8']);
  expect(report.mock.calls).toEqual([[expect.stringMatching(/out of memory.*Using the CPU/)]]);
  expect(gpu.sessions.map((session) => session.open)).toEqual([false, false]);
});

test('asking for CUDA without its provider fails, and names what is missing', async () => {
  gpu.installed = false;
  const error = await loadModel(folder, { device: 'cuda' }).catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(/CUDA provider.*(install\.js|only for Linux).*CUDA 13 and cuDNN 9/);
});
