import { Command, InvalidArgumentError } from 'commander';
import type { EvaluateOptions } from '../evaluate/evaluation.js';
import { deviceOption, precisionOption } from './model-options.js';
import { share } from './options.js';

function addSet(text: string, sets: Record<string, string> = {}): Record<string, string> {
  const [, name, path] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!path) throw new InvalidArgumentError('Expected NAME=PATH, such as textures=dtd.zip.');
  if (Object.hasOwn(sets, name)) throw new InvalidArgumentError(`Another set is named ${name}.`);
  return { ...sets, [name]: path };
}

function addNames(text: string, names: string[] = []): string[] {
  return [...names, ...text.split(',')];
}

async function run(
  images: string,
  { json, ...options }: EvaluateOptions & { json?: boolean },
): Promise<void> {
  const { evaluate } = await import('../evaluate/evaluate.js');
  const { formatEvaluation } = await import('../evaluate/tables.js');
  const evaluation = await evaluate({ ...options, images, log: console.error });
  console.log(json ? JSON.stringify(evaluation, null, 2) : formatEvaluation(evaluation));
}

export const evaluateCommand = new Command('evaluate')
  .description("measure a model's accuracy, false alarms and detection of foreign images")
  .argument('<images>', 'familiar images that training never saw: a file, folder, zip, tar or tar.gz')
  .requiredOption('--model <path>', 'a model folder or one .onnx file')
  .option('--labels <file>', 'the label file; without it, class folders give the labels, if there are any')
  .option('--ood <name=path>', 'a set of foreign images; repeat it for more', addSet)
  .option(
    '--scores <names>',
    'such as screen,energy,odin, or all; default all that are possible but odin',
    addNames,
  )
  .option('--reference <images>', 'training images for knn; a sample of at most 10,000 is used')
  .option('--false-alarm-rate <share>', 'the rate to flag at; default 0.05', share)
  .addOption(deviceOption())
  .addOption(precisionOption())
  .option('--json', 'print JSON')
  .option('--report <file.html>', 'also write a page of charts and pictures')
  .option('--overwrite', 'replace the report if it exists')
  .addHelpText(
    'after',
    '\nExample:\n  oodscreen evaluate test.zip --labels test.csv --model my-model --ood textures=dtd.zip --report evaluation.html',
  )
  .action(run);
