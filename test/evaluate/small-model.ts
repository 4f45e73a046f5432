// The small network and the images of test/reference/evaluation.py, exported as training would export them.
import { readFileSync } from 'node:fs';
import { tf } from '../../src/graph/tf.js';
import { toOnnx } from '../../src/graph/to-onnx.js';
import { encodePng } from '../../src/image/encode.js';
import { calibrateFile, encodeFile } from '../../src/ood/calibrate-file.js';
import { calibrateInt8 } from '../../src/ood/calibrate-int8.js';
import { fitClassGaussians } from '../../src/ood/class-distance.js';
import { fitScreen } from '../../src/ood/screen.js';
import { imageInput, traceModel } from '../../src/train/export/model-graph.js';
import { quantisedGraph } from '../../src/train/export/quantised.js';
import { folderOf } from '../data/helpers.js';
import { waves } from '../train/reference.js';

export const reference = JSON.parse(
  readFileSync(new URL('../fixtures/evaluation.json', import.meta.url), 'utf8'),
);
export const LABELS = ['Café', '<b>bold</b>', 'sea lion'];
export const preprocessing = { width: 8, height: 8, channels: 3, fit: 'crop' };
const labelConfidence = { mean: [0.2, 0.3, 0.5], deviation: [0.35, 0.4, 0.45] };

export const range = (first, count) => Array.from({ length: count }, (_, index) => first + index);

export function picture(index) {
  return Uint8Array.from({ length: 192 }, (_, at) => {
    const ripple = (at * at * ((index % 53) + 1) + at * (index % 47) + index) % 101;
    return Math.floor((ripple * ((index % 7) + 2)) / 8) + (at % 3 === index % 3 ? 140 : 0);
  });
}

export const foreignPicture = (index) => picture(index).map((value) => 255 - value);
export const pngOf = (data) => encodePng({ ...preprocessing, data });
export const pngFiles = (pictures, nameOf = (index) => `${String(index).padStart(3, '0')}.png`) =>
  Promise.all(pictures.map(async (data, index) => [nameOf(index), await pngOf(data)]));

export const setOf = (pictures) => ({
  names: pictures.map((_, index) => `${index}.png`),
  pixels: { count: pictures.length, get: (index) => pictures[index] },
  preprocessing,
  problems: [],
});

const weights = (key, shape, scale = 1) => tf.mul(tf.tensor(waves(shape, key), shape), scale);

function network(pixels) {
  const convolve = (x, key, stride) => tf.conv2d(x, weights(key, [3, 3, x.shape[3], 16], 0.2), stride, 1);
  const x = tf.relu(tf.add(convolve(tf.div(tf.sub(pixels, 128), 64), 1, 2), weights(2, [16])));
  const embedding = tf.mean(tf.relu(tf.add(x, tf.add(convolve(x, 3, 1), tf.zeros([16])))), [1, 2]);
  const features = tf.add(embedding, tf.relu(tf.matMul(embedding, weights(4, [16, 16], 0.2))));
  return {
    embedding,
    profile: embedding,
    logits: tf.add(tf.matMul(features, weights(5, [16, 3], 0.3)), weights(6, [3])),
  };
}

export const outputsOf = (pictures) =>
  network(tf.tensor(Float32Array.from(Buffer.concat(pictures)), [pictures.length, 8, 8, 3]));

/** Returns the model's folder, and the class Gaussians inside its screen. */
export async function smallModel(score, { int8 = false } = {}) {
  const learnt = outputsOf(range(0, 200).map(picture));
  const gaussians = fitClassGaussians(learnt.embedding.dataSync(), tf.softmax(learnt.logits).dataSync(), 3);
  const screen = fitScreen(score, { labelConfidence, gaussians }, learnt);
  const graph = traceModel({ input: imageInput(preprocessing), network, labelConfidence, screen });
  const description = {
    formatVersion: 1,
    labels: LABELS,
    preprocessing,
    precision: 'fp32',
    labelConfidence,
    screen: { score },
    training: { method: 'by hand' },
    validation: { images: 199, coveringRate: 0.98, approximatedAccuracy: 0.9 },
  };
  const heldOut = range(200, 199).map(picture);
  const fp32 = await calibrateFile(toOnnx(graph), description, heldOut);
  const files = [['model.onnx', encodeFile(fp32)]];
  if (int8) {
    const draft = await quantisedGraph(graph, preprocessing, [
      ...heldOut,
      ...range(0, 50).map(foreignPicture),
    ]);
    const { bytes, summary } = await calibrateInt8(toOnnx(draft), fp32, heldOut);
    if (!bytes) throw new Error(summary);
    files.push(['model.int8.onnx', bytes]);
  }
  return { folder: folderOf(files), gaussians };
}
