// Which backbone a run uses, and at what size. The figures behind the defaults are in docs/results.md.
import { type Survey, surveyImages } from '../data/survey.js';
import { UserError } from '../errors.js';
import type { Pretrained } from './backbones/backbone.js';
import { isPretrained, PRETRAINED, PRETRAINED_NAMES, type PretrainedName } from './backbones/index.js';
import { downloadWeights, localWeights, readWeights } from './backbones/weights.js';
import { LARGEST_THUMBNAIL } from './networks/resnet.js';
import type { TrainOptions } from './options.js';
import { type Settings, withRecipe } from './settings.js';

const FOR_PHOTOS: PretrainedName = 'dinov2-small';
const FOR_FINETUNING: PretrainedName = 'resnet18-imagenet';
/** From scratch, more pixels than this cost more than they give. */
const LARGEST_SCRATCH_SIZE = 32;

export type Plan = Pick<Settings, 'backbone' | 'size' | 'channels'>;

async function defaultBackbone(
  options: TrainOptions,
  survey: () => Promise<Survey>,
): Promise<{ backbone: Settings['backbone']; reason: string }> {
  const fromScratch = withRecipe(options).backbone;
  if (options.finetune)
    return { backbone: FOR_FINETUNING, reason: 'it is the one that --finetune can train' };
  if (options.weights) return { backbone: FOR_PHOTOS, reason: '--weights names pretrained weights' };
  if (options.recipe === 'paper')
    return { backbone: fromScratch, reason: 'the paper trains it from scratch' };
  const side = Math.min(options.size ?? Number.POSITIVE_INFINITY, (await survey()).shortSide);
  return side > LARGEST_THUMBNAIL
    ? {
        backbone: FOR_PHOTOS,
        reason: `on images over ${LARGEST_THUMBNAIL} px its pretrained features gave the best labels and screen. ${FOR_FINETUNING} is faster`,
      }
    : {
        backbone: fromScratch,
        reason: `thumbnails of ${side} px train well from scratch, into a small and fast model. With few images, ${FOR_PHOTOS} is more accurate`,
      };
}

async function pretrainedSize(
  name: PretrainedName,
  { size, finetune, weights }: TrainOptions,
): Promise<number> {
  const { defaultSize, sizeStep, finetunes } = (await PRETRAINED[name]()).backbone;
  if (finetune && !finetunes)
    throw new UserError(
      `${name} can only be used frozen. Leave --finetune out, or use --backbone ${FOR_FINETUNING}.`,
    );
  if (size && size % sizeStep !== 0) {
    throw new UserError(
      `${name} needs a --size that is a multiple of ${sizeStep}, such as ${Math.ceil(size / sizeStep) * sizeStep}.`,
    );
  }
  if (weights) localWeights(weights);
  return size ?? defaultSize;
}

/** Reads no more than the images' headers, so that a wrong option is refused at once. */
export async function planRun(options: TrainOptions): Promise<Plan> {
  let surveyed: Promise<Survey> | undefined;
  const survey = (): Promise<Survey> => {
    surveyed ??= surveyImages(options.images);
    return surveyed;
  };
  const { backbone, reason } = options.backbone
    ? { backbone: options.backbone, reason: undefined }
    : await defaultBackbone(options, survey);
  if (!isPretrained(backbone) && (options.finetune || options.weights)) {
    throw new UserError(
      `${backbone} trains from scratch. --finetune and --weights are for a pretrained --backbone: ${PRETRAINED_NAMES.join(' or ')}.`,
    );
  }
  const size = isPretrained(backbone)
    ? await pretrainedSize(backbone, options)
    : (options.size ?? Math.min(Math.max((await survey()).shortSide, 8), LARGEST_SCRATCH_SIZE));
  if (reason) options.log?.(`Chose the backbone ${backbone} at ${size} px: ${reason}.`);
  return { backbone, size, channels: options.channels ?? ((await survey()).grey ? 1 : 3) };
}

export async function loadPretrained(
  name: PretrainedName,
  { weights: folder, onTask }: TrainOptions,
): Promise<Pretrained & { sha256: string }> {
  const { hub, load } = (await PRETRAINED[name]()).backbone;
  const weights = await readWeights(
    folder ? localWeights(folder) : await downloadWeights(hub, onTask),
    hub.repository,
  );
  return { ...load(weights), sha256: weights.sha256 };
}
