// A model small enough to work out by hand. It names an image's main colour, and finds bright images foreign.
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { encodePng } from '../../src/image/encode.js';
import { encodeOnnx } from '../../src/model/onnx-proto.js';
import { selfTestPixels } from '../../src/model/self-test.js';

export const LABELS = ['red', 'green', 'blå'];
export const SIDE = 8;
export const IMAGE_BYTES = SIDE * SIDE * 3;
const PREPROCESSING = { width: SIDE, height: SIDE, channels: 3, fit: 'crop' };
/** 99 scores, each halfway between two brightnesses that a plain colour can have. */
const CALIBRATION = Array.from({ length: 99 }, (_, index) => (7 * (index + 1) + 0.5) / 255);

/** The outputs for an image of this mean colour, by plain arithmetic. */
export function expectedOutputs(colour) {
  const embedding = colour.map((value) => value / 255);
  const powers = embedding.map((value) => Math.exp(4 * value));
  const score = embedding[0] + embedding[1] + embedding[2];
  return {
    embedding,
    probabilities: powers.map((power) => power / (powers[0] + powers[1] + powers[2])),
    ood_score: [score],
    partial_energy: [-4 * score],
    p_value: [(1 + CALIBRATION.filter((other) => other >= score).length) / 100],
  };
}

function selfTest() {
  const pixels = selfTestPixels(PREPROCESSING);
  const rows = Array.from({ length: pixels.length / IMAGE_BYTES }, (_, row) => {
    const colour = [0, 0, 0];
    for (let at = 0; at < IMAGE_BYTES; at++) colour[at % 3] += pixels[row * IMAGE_BYTES + at] / SIDE ** 2;
    return expectedOutputs(colour);
  });
  const column = (name) => rows.flatMap((row) => row[name]);
  return {
    probabilities: column('probabilities'),
    ood_score: column('ood_score'),
    embedding: column('embedding'),
  };
}

export const METADATA = {
  formatVersion: 1,
  labels: LABELS,
  preprocessing: PREPROCESSING,
  precision: 'fp32',
  labelConfidence: { mean: [0.3, 0.3, 0.4], deviation: [0.4, 0.4, 0.4] },
  screen: { score: 'brightness', calibrationImages: CALIBRATION.length },
  training: { method: 'by hand' },
  validation: {
    images: 99,
    coveringRate: 0.98,
    approximatedAccuracy: 0.9,
    falseAlarmRange: [0.02, 0.1],
    falseAlarmsByClass: [0.05, 0.04, null],
  },
  selfTest: selfTest(),
};

const tensor = (name, dataType, dims, values) => ({
  name,
  dataType,
  dims,
  rawData: new Uint8Array(values.buffer),
});
const floats = (name, ...values) => tensor(name, 1, [values.length], Float32Array.from(values));
const integers = (name, ...values) => tensor(name, 7, [values.length], BigInt64Array.from(values, BigInt));
const node = (output, opType, input, attributes = {}) => ({
  output: [output],
  opType,
  input,
  attribute: Object.entries(attributes).map(([name, i]) => ({ name, type: 2, i })),
});
const value = (name, elemType, ...dims) => ({
  name,
  type: {
    tensorType: { elemType, shape: { dim: [{ dimParam: 'N' }, ...dims.map((dimValue) => ({ dimValue }))] } },
  },
});

/** `ballast` is a number of needless operations on each image, to make the model slow. */
export function colourModel({ metadata = {}, ballast = 1, edit = (_onnx) => {} } = {}) {
  const onnx = {
    irVersion: 8,
    opsetImport: [{ version: 18 }],
    metadataProps: [{ key: 'oodscreen', value: JSON.stringify({ ...METADATA, ...metadata }) }],
    graph: {
      name: 'colours',
      input: [value('image', 2, SIDE, SIDE, 3)],
      output: [
        ...['probabilities', 'embedding'].map((name) => value(name, 1, 3)),
        ...['partial_energy', 'ood_score', 'p_value'].map((name) => value(name, 1)),
      ],
      initializer: [
        ...[0, 1, 4, -4, 100, 255].map((number) => floats(`${number}`, number)),
        floats('calibration', ...CALIBRATION),
        integers('area', 1, 2),
        integers('columns', 1),
        integers('wide', 1, ballast),
      ],
      node: [
        node('pixels', 'Cast', ['image'], { to: 1 }),
        node('colour', 'ReduceMean', ['pixels', 'area'], { keepdims: 0 }),
        node('embedding', 'Div', ['colour', '255']),
        node('logits', 'Mul', ['embedding', '4']),
        node('probabilities', 'Softmax', ['logits']),
        node('ood_score', 'ReduceSum', ['embedding', 'columns'], { keepdims: 0 }),
        node('score', 'Unsqueeze', ['ood_score', 'columns']),
        node('above', 'GreaterOrEqual', ['calibration', 'score']),
        node('ones', 'Cast', ['above'], { to: 1 }),
        node('count', 'ReduceSum', ['ones', 'columns'], { keepdims: 0 }),
        node('rank', 'Add', ['count', '1']),
        node('p_value', 'Div', ['rank', '100']),
        node('copies', 'Expand', ['score', 'wide']),
        node('waves', 'Atan', ['copies']),
        node('crest', 'ReduceMax', ['waves', 'columns'], { keepdims: 0 }),
        node('nothing', 'Mul', ['crest', '0']),
        node('energy', 'Mul', ['ood_score', '-4']),
        node('partial_energy', 'Add', ['energy', 'nothing']),
      ],
    },
  };
  edit(onnx);
  return Buffer.from(encodeOnnx(onnx));
}

export const SLOW_BALLAST = 2_000_000;

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

export function int8Of(fp32, metadata = {}) {
  const quantisation = {
    sourceSha256: sha256(fp32),
    labelAgreement: 1,
    flagAgreement: 1,
    rankCorrelation: 1,
  };
  return colourModel({ metadata: { precision: 'int8', quantisation, ...metadata } });
}

const scratch = mkdtempSync(join(tmpdir(), 'oodscreen-models-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Writes the files, whose names may hold folders, into a new folder called `colours`. */
export function writeFolder(files = { 'model.onnx': colourModel() }) {
  const folder = join(mkdtempSync(join(scratch, 'case-')), 'colours');
  mkdirSync(folder);
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(join(folder, name, '..'), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}

export function plainImage(colour, side = SIDE) {
  return {
    data: new Uint8Array(Buffer.alloc(side * side * 3, Buffer.from(colour))),
    width: side,
    height: side,
    channels: 3,
  };
}

export const plainPng = async (colour, side = SIDE) => Buffer.from(await encodePng(plainImage(colour, side)));

/** Colours that all differ in brightness, so that a result given to the wrong caller shows. */
export const distinctColours = (count) => Array.from({ length: count }, (_, index) => [250, index, 0]);
