// Trains over a frozen backbone: features once, then heads, which take seconds.
import { mkdir } from 'node:fs/promises';
import type { Graph } from '../../graph/graph.js';
import { joinGraphs } from '../../graph/join.js';
import { toOnnx } from '../../graph/to-onnx.js';
import { MODEL_FILES } from '../../model/metadata.js';
import { encodeFile, sealFile } from '../../ood/calibrate-file.js';
import { gatherRows } from '../../rows.js';
import type { PretrainedName } from '../backbones/index.js';
import { checkFingerprint, writeCheckpoint } from '../checkpoint.js';
import { describeModel } from '../export/description.js';
import { traceModel } from '../export/model-graph.js';
import { describeJob, type Job, type Outcome } from '../job.js';
import { Learner } from '../learner.js';
import { METHODS } from '../methods/index.js';
import { checkpointPath } from '../output-folder.js';
import { loadPretrained } from '../plan.js';
import { completeSettings, type Settings } from '../settings.js';
import { foldImages } from '../split.js';
import type { TrainingState } from '../state.js';
import { maskedByCandidates } from '../validation.js';
import { adapterFor } from './adapter.js';
import { crossFit } from './cross-fit.js';
import { extractFeatures, type LazyImage, traceBackbone } from './extractor.js';
import { planFeatures } from './feature-examples.js';
import { type Fp32Model, frozenInt8 } from './int8.js';
import { answersOutOfFold, fitCrossScreen, headOutputs } from './out-of-fold.js';

/** The checkpoint holds only the settings. The feature cache keeps the slow work, and the heads are fitted again. */
async function openBackbone({ set, options, checkpoint }: Job, settings: Settings): Promise<Graph> {
  const pretrained = await loadPretrained(settings.backbone as PretrainedName, options);
  const fingerprint = `${set.fingerprint} ${pretrained.sha256}`;
  if (checkpoint) checkFingerprint(checkpoint, fingerprint);
  const backbone = traceBackbone(pretrained, set.preprocessing);
  const state = { step: 0, epochLoss: 0, history: [], arrays: {} as TrainingState['arrays'] };
  await mkdir(options.out, { recursive: true });
  await writeCheckpoint(checkpointPath(options.out), { settings, fingerprint, state });
  return backbone;
}

export async function trainFrozen(job: Job): Promise<Outcome> {
  const { set, engine, options } = job;
  const { preprocessing } = set;
  const [everyImage, classes] = [[...set.names.keys()], set.classes.length];
  const settings = completeSettings(options, everyImage.length, engine.device);
  const split = foldImages(set.duplicateGroups, settings.seed);
  const backbone = await openBackbone(job, settings);
  options.log?.(`${describeJob(job, settings, everyImage.length)}.`);

  // The backbone runs on onnxruntime, which may lack a GPU that the other engine has. Int8 needs the CPU.
  const extract = (graph: Graph, images: LazyImage[]): Promise<Float32Array> =>
    extractFeatures(graph, images, {
      preprocessing,
      device: graph === backbone && options.engine !== 'tensorflow' ? engine.device : 'cpu',
      task: graph === backbone ? 'Extracting features' : 'Checking int8',
      onTask: options.onTask,
    });
  const method = METHODS[settings.method](settings);
  const plan = planFeatures(set, split.distinct, method, settings);
  const examples = plan.examplesOf(await extract(backbone, plan.images));
  const { features, synthetic } = examples;
  const [width] = examples.shape;
  const learner = new Learner(adapterFor(features, width), method, examples, classes, settings);
  const fitted = await crossFit(job, learner, features, split);

  const screenOf = await fitCrossScreen(
    fitted,
    split.distinct,
    gatherRows(features, width, split.distinct),
    synthetic,
  );
  const { probabilities, scores } = await answersOutOfFold(fitted, screenOf, everyImage, features);
  const { labelConfidence } = fitted.whole;
  const head = traceModel({
    input: { name: 'features', shape: [width] },
    network: (embedding) => headOutputs(learner, fitted.whole, embedding),
    labelConfidence,
    screen: screenOf(fitted.whole),
  });
  const heldOut = split.distinct;
  const description = describeModel({
    set,
    settings,
    labelConfidence,
    probabilities,
    heldOut,
    learnt: everyImage.length,
  });
  // The file cannot calibrate itself, because it has learnt from every image.
  const fp32 = await sealFile(toOnnx(joinGraphs(backbone, head)), description, {
    probabilities: gatherRows(probabilities, classes, heldOut),
    scores: gatherRows(scores, 1, heldOut),
  });
  const answer: Fp32Model['answer'] = async (graph, images, pictures) =>
    answersOutOfFold(fitted, screenOf, images, await extract(graph, pictures));
  const int8 = await frozenInt8({ ...fp32, backbone, head, answer }, set, split.distinct);
  return {
    models: { [MODEL_FILES.fp32]: encodeFile(fp32), [MODEL_FILES.int8]: int8.bytes },
    metadata: fp32.metadata,
    int8Summary: int8.summary,
    history: fitted.history,
    confidence: maskedByCandidates(probabilities, Float32Array.from(set.candidates), classes),
    probabilities,
    oodScores: scores,
  };
}
