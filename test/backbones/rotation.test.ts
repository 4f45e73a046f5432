import { describe, expect, test, vi } from 'vitest';
import { train } from '../../src/index.js';
import { readCheckpoint, restore, writeCheckpoint } from '../../src/train/checkpoint.js';
import { ENGINES } from '../../src/train/engines/index.js';
import { imageExamples } from '../../src/train/examples.js';
import { fit } from '../../src/train/fit.js';
import { Learner } from '../../src/train/learner.js';
import { trainSteps } from '../../src/train/loop.js';
import { METHODS } from '../../src/train/methods/index.js';
import { standardResnet } from '../../src/train/networks/resnet.js';
import { openPredictor } from '../../src/train/predictor.js';
import { completeSettings } from '../../src/train/settings.js';
import { initialState } from '../../src/train/state.js';
import { newFolder } from '../data/helpers.js';
import { CLASSES, pictures, writeSet } from './pictures.js';
import { tinyDinov2 } from './tiny-weights.js';

const engine = await ENGINES.onnx('cpu');

/** 140 steps on 200 pictures, with 100 more held out. */
function courseOn(sky) {
  const examples = pictures(300, { side: 8, sky });
  const settings = completeSettings({ size: 8, channels: 3, batchSize: 20, epochs: 14 }, 200, 'cpu');
  const source = imageExamples((index) => examples[index].image.data, settings);
  const learner = new Learner(standardResnet(16, [1]), METHODS.plood(settings), source, 3, settings);
  const candidates = Uint8Array.from(
    examples.flatMap(({ candidates }) => CLASSES.map((_, label) => candidates.includes(label))),
  );
  return { learner, engine, candidates, indices: [...Array(200).keys()] };
}

async function fitted(course, options = {}, state = initialState(course.learner, course.candidates)) {
  const predictor = await openPredictor(course.learner, engine);
  const heldOut = course.indices.slice(0, 100).map((index) => index + 200);
  const save = () => options.save?.(state);
  await fit(course, state, { ...options, predictor, heldOut, save }).finally(predictor.close);
  return state;
}

test('images with a way up train exactly as if rotation had not been tested', async () => {
  const course = courseOn(true);
  const state = await fitted(course);
  expect(state.rotation.informative).toBe(true);
  const untested = initialState(course.learner, course.candidates);
  for await (const _ of trainSteps(course, untested));
  expect(state.arrays.weights).toEqual(untested.arrays.weights);
});

describe('images with no way up', () => {
  test('train on without turned copies, and a resumed run knows it', async () => {
    const [course, log, path] = [courseOn(false), vi.fn(), `${newFolder()}/checkpoint`];
    const write = vi.spyOn(course.learner.examples, 'write');
    const save = async (state) => {
      if (state.step === 100) write.mockClear();
      if (state.step === 120) await writeCheckpoint(path, { settings: {}, fingerprint: '', state });
    };
    const state = await fitted(course, { log, save, checkpointSeconds: 0 });
    expect(Math.abs(state.rotation.accuracy - 0.25)).toBeLessThan(0.05);
    expect(log).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('no natural way up'));
    expect(new Set(write.mock.calls.map(([, , { turns }]) => turns))).toEqual(new Set([undefined]));
    expect(state.history.at(-1).approximatedAccuracy).toBeGreaterThan(0.95);

    const resumed = initialState(course.learner, course.candidates);
    restore(resumed, await readCheckpoint(path), '');
    expect((await fitted(course, {}, resumed)).arrays.weights).toEqual(state.arrays.weights);
  });

  test('are found out over a frozen backbone too', async () => {
    const [set, log] = [await writeSet(pictures(200)), vi.fn()];
    const options = { weights: tinyDinov2(), size: 28, ssfe: true, epochs: 55 };
    const { metadata } = await train({ ...set, ...options, out: newFolder(), log });
    expect(log.mock.calls.filter(([line]) => line.includes('no natural way up'))).toHaveLength(1);
    expect(metadata.validation.approximatedAccuracy).toBeGreaterThan(0.95);
  });
});
