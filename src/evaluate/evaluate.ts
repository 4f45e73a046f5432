// How well a model labels familiar images and flags foreign ones.
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { type ImageSet, loadImageSet } from '../data/image-set.js';
import { readLabelFile } from '../data/labels/label-file.js';
import type { PixelStore } from '../data/pixel-store.js';
import { describeProblems, type Problem } from '../data/problems.js';
import { UserError } from '../errors.js';
import { modelName } from '../model/model-path.js';
import { checkResultOptions } from '../model/result.js';
import { chooseModelFiles } from '../ood/model-files.js';
import { sampleImages } from '../ood/sample-images.js';
import { checkWritableFolder } from '../writable-folder.js';
import { chooseScores } from './choose-scores.js';
import type { EvaluateOptions, Evaluation } from './evaluation.js';
import { evaluationReport } from './evaluation-report.js';
import { figuresOf } from './figures.js';
import { measure, type Trial } from './measure.js';
import { truthOf } from './truth.js';

const MOST_REFERENCE_IMAGES = 10_000;

export async function evaluate(options: EvaluateOptions): Promise<Evaluation> {
  const { images, ood = {}, report, device = 'auto', precision = 'auto', log = (): void => {} } = options;
  // Everything that can be refused quickly comes before the images are decoded.
  if (report !== undefined && !/\.html?$/i.test(report))
    throw new UserError(`The report ${report} must be named as an .html file.`);
  if (report && existsSync(report) && !options.overwrite) {
    throw new UserError(`${report} already exists. Choose another --report, or replace it with --overwrite.`);
  }
  if (report) checkWritableFolder(dirname(report));
  const choice = chooseScores(options.scores);
  const labelFile = options.labels === undefined ? undefined : await readLabelFile(options.labels);
  const subject = await chooseModelFiles(options.model, { device, precision, report: log });
  const { metadata, version } = subject.file;
  const { labels, preprocessing } = metadata;
  const name = modelName(options.model);
  const { falseAlarmRate } = checkResultOptions(
    { name, version, metadata },
    { falseAlarmRate: options.falseAlarmRate },
  );

  const stores: PixelStore[] = [];
  const problems: Problem[] = [];
  async function read(path: string, load: () => Promise<ImageSet>): Promise<ImageSet> {
    log(`Reading ${path}.`);
    const loaded = await load();
    stores.push(loaded.pixels);
    for (const problem of loaded.problems) {
      problems.push(
        problem.kind === 'unreadable' ? { ...problem, name: `${problem.name} in ${path}` } : problem,
      );
    }
    return loaded;
  }
  const readSet = (path: string): Promise<ImageSet> =>
    read(path, () => loadImageSet(path, { preprocessing }));

  try {
    const sets: Trial['sets'] = [{ name: 'familiar', set: await readSet(images) }];
    const truth = truthOf(images, sets[0].set, labels, labelFile);
    for (const [setName, path] of Object.entries(ood)) sets.push({ name: setName, set: await readSet(path) });
    const { reference: bank } = options;
    const reference =
      bank === undefined
        ? undefined
        : await read(bank, () => sampleImages(bank, preprocessing, MOST_REFERENCE_IMAGES));
    const allProblems = [...problems, ...truth.problems];
    if (allProblems.length > 0) log(describeProblems(allProblems));

    log(`Scoring ${stores.reduce((total, { count }) => total + count, 0)} images.`);
    const { scored, notes, skipped } = await measure(subject, {
      sets,
      reference: reference?.pixels,
      choice,
      falseAlarmRate,
    });
    const findings = { labels, candidates: truth.candidates, familiar: scored[0], foreign: scored.slice(1) };
    const evaluation: Evaluation = {
      model: { name, version, precision: metadata.precision, device: subject.device },
      askedFalseAlarmRate: falseAlarmRate,
      ...figuresOf(findings),
      notes,
      skipped,
      problems: allProblems,
    };
    if (report) {
      await mkdir(dirname(report), { recursive: true });
      await writeFileAtomic(report, await evaluationReport(evaluation, findings));
    }
    return evaluation;
  } finally {
    for (const store of stores) store.close();
  }
}
