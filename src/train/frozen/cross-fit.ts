// Fits a head and the screen's statistics once without each fold, and once on every image. The last is the
// model. The others show how it will score images that it has not seen, so every image can calibrate it.
import { tf } from '../../graph/tf.js';
import { fitClassGaussians } from '../../ood/class-distance.js';
import { labelConfidenceOf, partialEnergy, pooled } from '../../ood/partial-energy.js';
import type { ScreenStatistics } from '../../ood/screen.js';
import { gatherRows, meanOf } from '../../rows.js';
import { fit } from '../fit.js';
import type { Job } from '../job.js';
import type { Learner } from '../learner.js';
import type { ParameterValues } from '../parameters.js';
import { openPredictor } from '../predictor.js';
import type { EpochRecord } from '../progress.js';
import type { Folds } from '../split.js';
import { initialState, type RotationVerdict } from '../state.js';
import { maskedByCandidates } from '../validation.js';

export interface Head extends ScreenStatistics {
  parameters: ParameterValues;
  heldOut: Set<number>;
  /** The size of PE on the images it learnt from. Heads end up unequally sure, and dividing by this aligns them. */
  typicalEnergy: number;
}

export interface CrossFit {
  learner: Learner;
  folds: Head[];
  whole: Head;
  /** The mean of the folds'. */
  history: EpochRecord[];
}

function meanHistory(histories: EpochRecord[][]): EpochRecord[] {
  return histories[0].map((_, epoch) => {
    const mean = (figure: keyof EpochRecord): number =>
      meanOf(histories.map((history) => history[epoch][figure]));
    return {
      loss: mean('loss'),
      coveringRate: mean('coveringRate'),
      approximatedAccuracy: mean('approximatedAccuracy'),
    };
  });
}

export async function crossFit(
  { set: { candidates, names }, engine, options: { log, onTask } }: Job,
  learner: Learner,
  features: Float32Array,
  { folds }: Folds,
): Promise<CrossFit> {
  const { classes, network } = learner;
  const runs = [...folds, { training: [...names.keys()], heldOut: [] }];
  const [heads, histories]: [Head[], EpochRecord[][]] = [[], []];
  let rotation: RotationVerdict | undefined;
  const predictor = await openPredictor(learner, engine);
  try {
    for (const [run, { training, heldOut }] of runs.entries()) {
      // Repeats give every run the same number of steps, and so logits on the same scale.
      const indices = names.map((_, place) => training[place % training.length]);
      const state = { ...initialState(learner, candidates), rotation };
      await fit({ learner, engine, candidates, indices }, state, {
        predictor,
        heldOut,
        log,
        onProgress: ({ step, steps }) =>
          onTask?.({
            task: 'Cross-fitting',
            done: run * steps + step,
            total: runs.length * steps,
            unit: 'steps',
          }),
      });
      rotation = state.rotation;
      const [memory, offered] = [state.arrays.memory, candidates].map((matrix) =>
        gatherRows(matrix, classes, training),
      );
      const confidence = maskedByCandidates(memory, offered, classes);
      const labelConfidence = labelConfidenceOf(confidence, classes);
      const { logits } = await predictor.predict(state.arrays, training);
      const energies = tf.tidy(() =>
        partialEnergy(tf.reshape(logits, [-1, classes]), pooled(labelConfidence)).dataSync(),
      );
      histories.push(state.history);
      heads.push({
        parameters: { weights: state.arrays.weights, statistics: state.arrays.statistics },
        heldOut: new Set(heldOut),
        typicalEnergy: Math.max(-meanOf(energies), 1e-6),
        labelConfidence,
        gaussians: fitClassGaussians(
          gatherRows(features, network.embeddingSize, training),
          confidence,
          classes,
        ),
      });
    }
  } finally {
    await predictor.close();
  }
  return {
    learner,
    folds: heads.slice(0, -1),
    whole: heads[folds.length],
    history: meanHistory(histories.slice(0, -1)),
  };
}
