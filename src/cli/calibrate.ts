import { Command } from 'commander';
import type { CalibrateOptions } from '../ood/calibrate.js';
import { percent } from '../percent.js';

async function run(images: string, options: CalibrateOptions): Promise<void> {
  const { calibrate } = await import('../ood/calibrate.js');
  const { metadata, flaggedBefore } = await calibrate({ ...options, images, log: console.error });
  console.log(`Wrote ${options.out}, calibrated on ${metadata.screen.calibrationImages} images.
  flagged before  ${percent(flaggedBefore)} of them
  false alarms    ${metadata.validation.falseAlarmRange.map(percent).join(' to ')} when 5% is asked for`);
}

export const calibrateCommand = new Command('calibrate')
  .description("reset a model's threshold from unlabelled familiar images, with no retraining")
  .argument('<images>', 'familiar images that training never saw: at least 19, sampled down to 5,000')
  .requiredOption('--model <path>', 'a model folder or its fp32 file')
  .requiredOption('--out <dir>', 'the model folder to write')
  .option('--overwrite', 'replace a model in the folder')
  .option('--allow-flagged', 'go on although the present screen flags far more of the images than it should')
  .option('--allow-easy', 'go on although the images look as familiar as training images')
  .addHelpText('after', '\nExample:\n  oodscreen calibrate new-camera/ --model my-model --out my-model-2')
  .action(run);
