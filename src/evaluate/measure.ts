// Runs the file that `serve` would use, and every chosen score, over loaded images.
import type { PixelStore } from '../data/pixel-store.js';
import { UserError } from '../errors.js';
import { fromOnnx } from '../graph/from-onnx.js';
import { MODEL_FILES } from '../model/metadata.js';
import { isFlagged } from '../model/result.js';
import type { ModelFiles } from '../ood/model-files.js';
import type { ScoreContext } from '../ood/scores/detector.js';
import { largestInRows } from '../rows.js';
import { prepareScores, type ScoreChoice } from './choose-scores.js';
import type { Evaluation } from './evaluation.js';
import type { ScoredSet } from './figures.js';
import { anatomyOf, withInnerOutputs } from './inner-tensors.js';
import { runModel, runScores } from './run-model.js';

export interface Trial {
  /** The familiar set comes first. */
  sets: Pick<ScoredSet, 'name' | 'set'>[];
  reference?: PixelStore;
  choice: ScoreChoice;
  falseAlarmRate: number;
}

function differentiable({ fp32 }: ModelFiles): ReturnType<ScoreContext['network']> {
  if (!fp32)
    throw new UserError(`an int8 file has no gradient, so it needs its ${MODEL_FILES.fp32} beside it`);
  const { model, tensors } = anatomyOf(fp32);
  return fromOnnx(model.graph, tensors.logits);
}

export async function measure(
  subject: ModelFiles,
  { sets, reference, choice, falseAlarmRate }: Trial,
): Promise<Pick<Evaluation, 'notes' | 'skipped'> & { scored: ScoredSet[] }> {
  const { labels, preprocessing, labelConfidence } = subject.file.metadata;
  const placement = { device: subject.device, preprocessing };
  const anatomy = anatomyOf(subject.file);
  const stores = sets.map(({ set }) => set.pixels);
  const answers = await runModel(
    withInnerOutputs(anatomy),
    placement,
    reference ? [...stores, reference] : stores,
  );
  const { scores, skipped } = prepareScores(choice, {
    labelConfidence,
    classWeights: anatomy.classWeights,
    familiar: answers[0],
    reference: answers[sets.length],
    network: () => differentiable(subject),
  });
  const values = await runScores(
    scores,
    placement,
    stores.map((pixels, index) => ({ pixels, answers: answers[index] })),
  );
  const scored = sets.map(({ name, set }, index): ScoredSet => {
    for (const [score, rows] of Object.entries(values[index])) {
      const image = rows.findIndex((value) => !Number.isFinite(value));
      if (image >= 0)
        throw new UserError(
          `The score ${score} is ${rows[image]} for ${set.names[image]}. Leave it out with --scores.`,
        );
    }
    return {
      name,
      set,
      answers: answers[index],
      predicted: largestInRows(answers[index].probabilities, labels.length),
      flags: Array.from(answers[index].p_value, (value) => isFlagged(value, falseAlarmRate)),
      scores: values[index],
    };
  });
  const notes = Object.fromEntries([...scores].flatMap(([name, { note }]) => (note ? [[name, note]] : [])));
  return { scored, notes, skipped };
}
