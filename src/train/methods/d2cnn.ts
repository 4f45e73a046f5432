// D²CNN (Yao et al., 2020): L_f + α·L_d + T(t)·L_t. Memory is the temporal ensemble Z.
import {
  crossEntropy,
  logSoftmax,
  logSumExp,
  movingAverage,
  normaliseRows,
  onlyWhere,
  sumRows,
} from '../../graph/row-maths.js';
import { detached, tf } from '../../graph/tf.js';
import { type MethodFactory, singleViewMethod } from './method.js';

const ENSEMBLE_MOMENTUM = 0.6;
const RAMP_SHARE = 2 / 3;

/** L_f = −Σ_j (1 − S_j)·log(1 − p_j). */
function fidelityLoss(logits: tf.Tensor, candidates: tf.Tensor): tf.Tensor {
  const p = tf.softmax(logits);
  // 1 − p loses its digits for at most one class, whose term is the log of the others' total instead.
  const others = detached(() => tf.cast(tf.less(p, 0.75), 'float32'));
  const logOthers = tf.sub(logSumExp(onlyWhere(logits, others)), logSumExp(logits));
  const logComplement = tf.add(tf.log(tf.sub(1, tf.mul(p, others))), tf.mul(tf.sub(1, others), logOthers));
  return tf.neg(tf.mean(sumRows(tf.mul(tf.sub(1, candidates), logComplement))));
}

/** L_d, the entropy of p. */
function discriminationLoss(logits: tf.Tensor): tf.Tensor {
  return crossEntropy(tf.exp(logSoftmax(logits)), logits);
}

/** L_t = −w·Σ_j ȳ_j·log p_j, where w is the squared lead of the best candidate in ȳ over the best other label. */
function temporalLoss(logits: tf.Tensor, candidates: tf.Tensor, ensemble: tf.Tensor): tf.Tensor {
  // Z sums to 1 − γ^t, so this is ȳ = Z / (1 − γ^t).
  const target = normaliseRows(ensemble);
  const best = (mask: tf.Tensor): tf.Tensor => tf.max(tf.mul(target, mask), -1, true);
  const weight = tf.square(tf.relu(tf.sub(best(candidates), best(tf.sub(1, candidates)))));
  return crossEntropy(tf.mul(weight, target), logits);
}

export const d2cnn: MethodFactory = (settings) =>
  singleViewMethod(
    settings,
    (logits, { candidates, memory, schedule }) => {
      const discrimination = tf.mul(discriminationLoss(logits), settings.entropyWeight);
      const temporal = tf.mul(temporalLoss(logits, candidates, memory), schedule.temporalWeight);
      return {
        loss: tf.add(fidelityLoss(logits, candidates), tf.add(discrimination, temporal)),
        memory: movingAverage(memory, tf.softmax(logits), ENSEMBLE_MOMENTUM),
      };
    },
    {
      initialMemory: 'zero',
      schedule: (done) => {
        const ramp = settings.temporalRamp ? Math.min(done / RAMP_SHARE, 1) : 1;
        return { temporalWeight: settings.temporalWeight * Math.exp(-5 * (1 - ramp) ** 2) };
      },
    },
  );
