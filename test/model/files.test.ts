import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UserError } from '../../src/errors.js';
import { loadModel } from '../../src/model/model.js';
import { readModelFile } from '../../src/model/model-file.js';
import { colourModel, int8Of, METADATA, sha256, writeFolder } from './colour-model.js';

const fp32 = colourModel();
const int8 = int8Of(fp32);
const strayed = {
  selfTest: { ...METADATA.selfTest, embedding: METADATA.selfTest.embedding.map((x) => x * 1.2) },
};

async function load(path, options = {}) {
  const notes = [];
  const model = await loadModel(path, {
    device: 'cpu',
    cores: 1,
    report: (note) => notes.push(note),
    ...options,
  });
  await model.close();
  return { ...model, notes };
}

describe('a file is refused by name', () => {
  const edited = (edit) => colourModel({ edit });
  test.each([
    ['empty', Buffer.alloc(0), 'not an ONNX file'],
    ['text', Buffer.from('version https://git-lfs.github.com/spec/v1\n'), 'not an ONNX file'],
    ['foreign', edited((onnx) => onnx.metadataProps.pop()), 'is not an oodscreen model'],
    ['newer', colourModel({ metadata: { formatVersion: 2, labels: 7 } }), 'newer model format 2'],
    ['cut metadata', edited((onnx) => Object.assign(onnx.metadataProps[0], { value: '{' })), 'not JSON'],
    ['bad metadata', colourModel({ metadata: { labels: 'red' } }), 'metadata.labels'],
    ['missing output', edited((onnx) => onnx.graph.output.pop()), 'has no "p_value"'],
    ['broken graph', edited((onnx) => onnx.graph.node.shift()), 'cannot be run'],
    ['wrong labels', colourModel({ metadata: { labels: ['a', 'b'] } }), 'labels do not match'],
    ['wrong weights', colourModel({ metadata: strayed }), 'fails its self-test'],
  ])('%s', async (_, bytes, reason) => {
    const folder = writeFolder({ 'model.onnx': bytes });
    const error = await load(folder).catch((error) => error);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(join(folder, 'model.onnx'));
    expect(error.message).toContain(reason);
  });

  test('cut anywhere', async () => {
    const property = fc.asyncProperty(fc.nat(fp32.length - 1), async (length) => {
      const path = join(writeFolder({ 'cut.onnx': fp32.subarray(0, length) }), 'cut.onnx');
      await expect(readModelFile(path)).rejects.toThrow(path);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test('missing', async () => {
    await expect(load('no/such/model')).rejects.toThrow('There is no model at no/such/model');
    await expect(load(writeFolder({}))).rejects.toThrow('it has no model.onnx');
  });
});

test('a model takes the name of its folder, or of a renamed file', async () => {
  const folder = writeFolder({ 'model.onnx': fp32, 'hues.v2.onnx': fp32 });
  const names = [];
  for (const path of ['/', '/.', '/model.onnx', '/hues.v2.onnx'])
    names.push((await load(folder + path)).name);
  expect(names).toEqual(['colours', 'colours', 'colours', 'hues.v2']);
});

describe('precision', () => {
  const both = (bytes = int8) => writeFolder({ 'model.onnx': fp32, 'model.int8.onnx': bytes });

  test('int8 is the default, with its own version, and fp32 can be asked for', async () => {
    expect(await load(both())).toMatchObject({
      precision: 'int8',
      version: sha256(int8).slice(0, 8),
      notes: [],
    });
    expect(await load(both(), { precision: 'fp32' })).toMatchObject({ version: sha256(fp32).slice(0, 8) });
  });

  test.each([
    [
      'made from another file',
      int8Of(colourModel({ ballast: 2 })),
      'was not made from the model.onnx beside it',
    ],
    ['failing its self-test', int8Of(fp32, strayed), 'fails its self-test on this machine'],
    ['half copied', int8.subarray(0, 500), 'cut short'],
  ])('an int8 file %s is passed over, or refused if it was asked for', async (_, bytes, reason) => {
    expect(await load(both(bytes))).toMatchObject({
      precision: 'fp32',
      notes: [expect.stringContaining(reason)],
    });
    await expect(load(both(bytes), { precision: 'int8' })).rejects.toThrow(reason);
  });

  test('a named file is the one that runs', async () => {
    expect((await load(join(both(), 'model.onnx'))).precision).toBe('fp32');
    expect((await load(join(both(), 'model.int8.onnx'))).precision).toBe('int8');
    expect((await load(writeFolder({ 'model.int8.onnx': int8 }))).precision).toBe('int8');
  });

  test('a precision that is not there is refused', async () => {
    await expect(load(writeFolder(), { precision: 'int8' })).rejects.toThrow('is an fp32 file');
    await expect(load(join(both(), 'model.int8.onnx'), { precision: 'fp32' })).rejects.toThrow(
      'is an int8 file',
    );
  });
});
