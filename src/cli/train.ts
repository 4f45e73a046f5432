import { Command, Option } from 'commander';
import { FITS } from '../image/preprocessing.js';
import { percent } from '../percent.js';
import { DEVICE_REQUESTS } from '../runtime/device.js';
import {
  AUGMENTATION_NAMES,
  BACKBONE_NAMES,
  ENGINE_NAMES,
  METHOD_NAMES,
  RECIPE_NAMES,
  SCREEN_NAMES,
} from '../train/choices.js';
import type { TrainOptions } from '../train/train.js';
import { nonNegative, positiveInteger, share, wholeNumber } from './options.js';
import { createReporter } from './train-progress.js';

function choice(flags: string, description: string, names: readonly string[]): Option {
  return new Option(flags, description).choices(names);
}

export const trainCommand = new Command('train')
  .description('train a classifier and its screen from images with candidate labels')
  .argument('<images>', 'a folder, zip, tar or tar.gz')
  .option('--labels <file>', 'the label file; without it, class folders give the labels')
  .requiredOption('--out <dir>', 'the model folder to write')
  .option('--resume', "continue from the folder's checkpoint")
  .option('--overwrite', 'replace a model or checkpoint in the folder')
  .addOption(choice('--method <name>', 'default plood', METHOD_NAMES))
  .addOption(
    choice('--backbone <name>', 'default dinov2-small, or resnet10 on images up to 64 px', BACKBONE_NAMES),
  )
  .option('--finetune', 'train the whole of a pretrained ResNet; by default a pretrained backbone is frozen')
  .option('--weights <dir>', "a folder with the backbone's model.safetensors, in place of a download")
  .addOption(choice('--score <name>', "the screen's score; default pe+distance", SCREEN_NAMES))
  .addOption(choice('--recipe <name>', "paper: the method's printed settings", RECIPE_NAMES))
  .option('--epochs <n>', 'default 15 (pretrained: 8), or more on a small set', positiveInteger)
  .option('--seed <n>', 'default 0', wholeNumber)
  .addOption(choice('--engine <name>', 'default onnx', ENGINE_NAMES))
  .addOption(choice('--device <name>', 'default auto', DEVICE_REQUESTS))
  .option('--checkpoint-seconds <n>', 'the most time between checkpoints; default 30', nonNegative)
  .optionsGroup('Images:')
  .option(
    '--size <pixels>',
    "the side of the input; default 224, or from scratch the images' own, up to 32",
    positiveInteger,
  )
  .addOption(choice('--fit <name>', 'how an image becomes square; default crop', FITS))
  .addOption(choice('--augmentation <name>', 'default weak', AUGMENTATION_NAMES))
  .option('--no-flip', 'never mirror: for classes such as b and d, or left and right')
  .optionsGroup('Optimiser:')
  .option('--batch-size <n>', 'default 100 (--finetune: 40)', positiveInteger)
  .option(
    '--shards <n>',
    'equal parts of a batch that run side by side; default 4, or 1 on a GPU',
    positiveInteger,
  )
  .option('--learning-rate <rate>', 'the peak; default 0.008 (frozen: 0.003, --finetune: 0.001)', nonNegative)
  .option('--weight-decay <rate>', 'default 0.05 (frozen: 5)', nonNegative)
  .option('--dropout <share>', 'on the embedding; default 0', share)
  .optionsGroup('Losses and ablations:')
  .option('--synthetic-weight <w>', 'generated blanks, noise and writing; default 0.1', nonNegative)
  .option('--entropy-weight <w>', "D²CNN's α; 0 drops L_d; default 0.001", nonNegative)
  .option('--temporal-weight <w>', "D²CNN's T_max; 0 drops L_t; default 1", nonNegative)
  .option('--no-temporal-ramp', "fix D²CNN's T at T_max")
  .option('--ssfe', "use PLOOD's rotation losses over a frozen backbone too")
  .option('--no-ssfe', "drop PLOOD's rotation losses")
  .option('--rotated-weight <w>', 'PLOOD: turned copies belong to no class; default 0.1', nonNegative)
  .addHelpText('after', '\nExample:\n  oodscreen train photos/ --labels labels.csv --out my-model')
  .action(async (images: string, options: TrainOptions, command: Command) => {
    const { train } = await import('../train/train.js');
    // A --no-… switch that was not given must stay unset, for a recipe or a checkpoint to fill in.
    const given = Object.entries(options).filter(
      ([name]) => command.getOptionValueSource(name) !== 'default',
    );
    const { metadata } = await train({
      ...Object.fromEntries(given),
      images,
      out: options.out,
      ...createReporter(),
    });
    const { images: heldOut, coveringRate, approximatedAccuracy, falseAlarmRange } = metadata.validation;
    console.log(`Wrote ${options.out}. On ${heldOut} held-out images:
  covering rate          ${percent(coveringRate)}
  approximated accuracy  ${percent(approximatedAccuracy)}
  false alarms           ${falseAlarmRange.map(percent).join(' to ')} when 5% is asked for`);
  });
