// The graph of a model file: the network, PE, the screen and the p-value.
import { FREE_BATCH } from '../../graph/emitter.js';
import type { Graph } from '../../graph/graph.js';
import { tf } from '../../graph/tf.js';
import { trace } from '../../graph/tracer.js';
import type { Preprocessing } from '../../image/preprocessing.js';
import { INPUT_NAME } from '../../model/metadata.js';
import { CALIBRATION_COUNT, CALIBRATION_SCORES } from '../../ood/calibrate-file.js';
import { type LabelConfidence, partialEnergy } from '../../ood/partial-energy.js';
import { type NetworkOutputs, pValue, type Score } from '../../ood/screen.js';

export interface ModelParts {
  preprocessing: Preprocessing;
  network(images: tf.Tensor): NetworkOutputs;
  labelConfidence: LabelConfidence;
  screen: Score;
}

/** The calibration is a placeholder until `calibrateFile` fills it in. */
export function traceModel({ preprocessing, network, labelConfidence, screen }: ModelParts): Graph {
  const { height, width, channels } = preprocessing;
  const inputs = {
    [INPUT_NAME]: { shape: [FREE_BATCH, height, width, channels], type: 'uint8' as const },
    [CALIBRATION_SCORES]: { shape: [2] },
    [CALIBRATION_COUNT]: { shape: [] },
  };
  const run = (tensors: Record<string, tf.Tensor>): Record<string, tf.Tensor> => {
    const outputs = network(tensors[INPUT_NAME]);
    const score = screen(outputs);
    return {
      probabilities: tf.softmax(outputs.logits),
      partial_energy: partialEnergy(outputs.logits, labelConfidence),
      ood_score: score,
      p_value: pValue(score, tensors[CALIBRATION_SCORES], tensors[CALIBRATION_COUNT]),
      embedding: outputs.embedding,
    };
  };
  const stored = { [CALIBRATION_SCORES]: new Float32Array(2), [CALIBRATION_COUNT]: Float32Array.of(2) };
  return trace({ inputs, run }, { stored });
}
