import { Argument, Command, Option } from 'commander';
import { BENCHMARKS } from '../data/benchmarks/catalogue.js';
import { UserError } from '../errors.js';
import { share, wholeNumber } from './options.js';

interface DatasetFlags {
  out: string;
  from?: string;
  flipProbability: number;
  falseLabels?: number;
  share?: number;
  votes?: string;
  seed: number;
  overwrite?: boolean;
}

export const datasetCommand = new Command('dataset')
  .description('prepare a public benchmark, with candidate labels for its training images')
  .addArgument(new Argument('<name>', 'the benchmark').choices(Object.keys(BENCHMARKS)))
  .requiredOption('--out <dir>', 'where to write the images and label files')
  .option('--from <path>', 'a folder or archive with the official files (default: download them)')
  .addOption(
    new Option('--flip-probability <q>', 'the chance that each false label becomes a candidate')
      .argParser(share)
      .default(0.1)
      .conflicts(['falseLabels', 'votes']),
  )
  .addOption(
    new Option('--false-labels <r>', 'give images exactly this many false candidates instead')
      .argParser(wholeNumber)
      .conflicts('votes'),
  )
  .option('--share <p>', 'the share of images that --false-labels applies to (default: 1)', share)
  .option('--votes <file>', "take candidates from people's votes instead, such as CIFAR-10N's")
  .option('--seed <n>', 'the seed for generated candidates', wholeNumber, 0)
  .option('--overwrite', 'replace files that --out already holds')
  .addHelpText('after', '\nExample:\n  oodscreen dataset fashion-mnist --false-labels 3 --out data/fashion')
  .action(async (name: keyof typeof BENCHMARKS, flags: DatasetFlags) => {
    const { votes, falseLabels, flipProbability } = flags;
    if (flags.share !== undefined && falseLabels === undefined)
      throw new UserError('--share needs --false-labels.');
    const generated =
      falseLabels === undefined ? { flipProbability } : { falseLabels, share: flags.share ?? 1 };
    const { prepareBenchmark } = await import('../data/benchmarks/prepare.js');
    let shown = '';
    const { train, test, classes, meanCandidates } = await prepareBenchmark(BENCHMARKS[name], {
      ...flags,
      candidates: votes === undefined ? generated : { votes },
      onDownload(file, received, total) {
        const amount = total
          ? `${10 * Math.floor((10 * received) / total)}%`
          : `${10 * Math.floor(received / 1e7)} MB`;
        const line = `Downloading ${file}: ${amount}`;
        if (line !== shown) console.error(line);
        shown = line;
      },
    });
    console.log(
      `Wrote ${train} training and ${test} test images in ${classes.length} classes to ${flags.out}, with ${meanCandidates.toFixed(2)} candidates a training image.`,
    );
  });
