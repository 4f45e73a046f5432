// PLOOD (Huang, Cheung and Vong): SSFE, and cross-entropy against the label confidence C, which is the memory.
import { crossEntropy, divergenceFromUniform, normaliseRows } from '../../graph/row-maths.js';
import { tf } from '../../graph/tf.js';
import type { View } from '../examples.js';
import type { Settings } from '../settings.js';
import { type Method, type MethodFactory, type Stage, singleViewMethod } from './method.js';
import { amongCandidates, proden } from './proden.js';
import { ROTATIONS, ssfe } from './ssfe.js';

/** Three turned copies of a sixth of the images add half a batch to each step. */
const TURNED_SHARE = 1 / 6;
const PAPER_SSFE_SHARE = 0.1;

function fourRotations({ augmentation }: Settings, turnedShare: number): View[] {
  return Array.from({ length: ROTATIONS }, (_, turns) => ({
    augmentation,
    turns,
    share: turns ? turnedShare : 1,
  }));
}

/** SSFE alone, then fine-tuning with C ← normalise(C ⊙ softmax(p)). */
function inPaperOrder(settings: Settings): Method {
  const epochs = settings.ssfe
    ? Math.min(Math.ceil(settings.epochs * PAPER_SSFE_SHARE), settings.epochs - 1)
    : 0;
  const enhance: Stage = {
    epochs,
    views: fourRotations(settings, 1),
    step: ({ layers, views, embed, memory }) => ({
      loss: ssfe(layers, tf.concat(embed(views))).loss,
      memory,
    }),
  };
  const fineTune = singleViewMethod(
    { ...settings, epochs: settings.epochs - epochs },
    (logits, { memory }) => ({
      loss: crossEntropy(memory, logits),
      memory: normaliseRows(tf.mul(memory, tf.softmax(tf.softmax(logits)))),
    }),
  );
  return epochs > 0 ? { ...fineTune, stages: [enhance, ...fineTune.stages] } : fineTune;
}

/** SSFE throughout, PRODEN's update of C, and turned copies taught to belong to no class. */
function jointly(settings: Settings): Method {
  const step: Stage['step'] = ({ layers, views, embed, classify, candidates, memory }) => {
    const [embedding, ...turned] = embed(views);
    const logits = classify(embedding);
    const images = turned[0].shape[0];
    const enhancement = ssfe(layers, tf.concat([tf.slice(embedding, 0, images), ...turned]));
    // Zero at chance, so that images with no natural way up keep their class when turned.
    const surelyTurned = tf.relu(tf.sub(1, tf.mul(tf.slice(enhancement.upright, images), ROTATIONS)));
    const classless = tf.mean(tf.mul(surelyTurned, divergenceFromUniform(classify(tf.concat(turned)))));
    const auxiliary = tf.add(enhancement.loss, tf.mul(classless, settings.rotatedWeight));
    return {
      loss: tf.add(crossEntropy(memory, logits), auxiliary),
      memory: amongCandidates(logits, candidates),
    };
  };
  const [withoutRotation] = proden(settings).stages;
  return {
    initialMemory: 'uniform',
    stages: [
      { epochs: settings.epochs, views: fourRotations(settings, TURNED_SHARE), step, withoutRotation },
    ],
  };
}

export const plood: MethodFactory = (settings) => {
  if (settings.recipe === 'paper') return inPaperOrder(settings);
  return settings.ssfe ? jointly(settings) : proden(settings);
};
