// A new calibration for a trained model, from unlabelled images that the user knows to be familiar.
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { describeProblems, type Problem } from '../data/problems.js';
import { UserError } from '../errors.js';
import { MODEL_FILES, type ModelMetadata } from '../model/metadata.js';
import { decodeOnnx } from '../model/onnx-proto.js';
import { DEFAULT_FALSE_ALARM_RATE, isFlagged } from '../model/result.js';
import { percent } from '../percent.js';
import { checkWritableFolder } from '../writable-folder.js';
import { type CalibratedFile, calibrateFile, encodeFile } from './calibrate-file.js';
import { calibrateInt8 } from './calibrate-int8.js';
import { judgeFlagCount } from './flag-count.js';
import { chooseModelFiles, selfTested } from './model-files.js';
import { type ImageSample, sampleImages } from './sample-images.js';
import { isTooFamiliar } from './too-familiar.js';

const MOST_IMAGES = 5000;
/** With fewer, no p-value could reach the default rate. */
const FEWEST_IMAGES = Math.ceil(1 / DEFAULT_FALSE_ALARM_RATE) - 1;
const SUSPECTS_NAMED = 5;

export interface CalibrateOptions {
  /** Familiar images that training never saw. A sample of at most 5,000 is used. */
  images: string;
  /** A model folder or its fp32 file. */
  model: string;
  /** The model folder to write. */
  out: string;
  /** Allows a model in `out` to be replaced. */
  overwrite?: boolean;
  /** Goes on although the present screen flags far more of the images than it should. */
  allowFlagged?: boolean;
  /** Goes on although the images look far more familiar than new ones should. */
  allowEasy?: boolean;
  /** Gets what the user should know: faults in the data, and what became of the int8 file. */
  log?: (message: string) => void;
}

export interface CalibrateResult {
  /** Of the new fp32 file. */
  metadata: ModelMetadata;
  /** The share of the images that the old screen flagged. */
  flaggedBefore: number;
  /** Whether an int8 file was written too. */
  int8: boolean;
  problems: Problem[];
}

function checkSample(
  { images, log }: CalibrateOptions,
  { pixels, problems, found, duplicates }: ImageSample,
): void {
  if (found > MOST_IMAGES) log?.(`Using a sample of ${MOST_IMAGES} of the ${found} images.`);
  if (duplicates > 0) log?.(`Left out ${duplicates} copies of other images.`);
  if (problems.length > 0) log?.(describeProblems(problems));
  if (pixels.count < FEWEST_IMAGES) {
    throw new UserError(
      `${images} has ${pixels.count} distinct readable images. Calibration needs at least ${FEWEST_IMAGES} for a ${100 * DEFAULT_FALSE_ALARM_RATE}% false-alarm rate, and a few hundred to keep close to it.`,
    );
  }
}

/** Returns the share that the present screen flags. */
function checkFlags(
  { allowFlagged, allowEasy, log }: CalibrateOptions,
  { names }: ImageSample,
  present: ModelMetadata,
  { draftPValues, scores }: CalibratedFile,
): number {
  const rate = DEFAULT_FALSE_ALARM_RATE;
  const flagged = draftPValues.filter((value) => isFlagged(value, rate)).length;
  const verdict = judgeFlagCount({
    images: names.length,
    flagged,
    rate,
    calibrationImages: present.screen.calibrationImages,
  });
  const finding = `The present screen flags ${flagged} of these ${names.length} images (${percent(flagged / names.length)}), where about ${100 * rate}% is expected.`;
  if (verdict === 'too many' && !allowFlagged) {
    const suspects = [...names.keys()]
      .sort((a, b) => scores[b] - scores[a])
      .slice(0, SUSPECTS_NAMED)
      .map((image) => JSON.stringify(names[image]));
    throw new UserError(
      `${finding} Foreign images among them would blind the new screen, so nothing was written. The most foreign are ${suspects.join(', ')}. ` +
        'Remove what does not belong, or pass --allow-flagged if every image is familiar.',
    );
  }
  if (!allowEasy && isTooFamiliar(draftPValues, present.screen.calibrationImages)) {
    throw new UserError(
      `These ${names.length} images look far more familiar to the model than new ones do, as its training images would. ` +
        'A screen calibrated on them would raise too many false alarms, so nothing was written. ' +
        'Use images that training never saw, or pass --allow-easy if these are new and real traffic is like them.',
    );
  }
  if (verdict === 'too few') {
    log?.(
      `${finding} If training saw them, or they are easier than real traffic, the new screen will raise too many false alarms.`,
    );
  }
  return flagged / names.length;
}

export async function calibrate(options: CalibrateOptions): Promise<CalibrateResult> {
  const { model, out, overwrite, log = (): void => {} } = options;
  const [fp32Path, int8Path] = [join(out, MODEL_FILES.fp32), join(out, MODEL_FILES.int8)];
  checkWritableFolder(out);
  const existing = [fp32Path, int8Path].find(existsSync);
  if (existing && !overwrite) {
    throw new UserError(
      `${existing} already exists. Choose another --out folder, or replace it with --overwrite.`,
    );
  }
  const { file, fp32 } = await chooseModelFiles(model, { device: 'cpu', precision: 'auto', report: log });
  if (!fp32)
    throw new UserError(
      `${file.path} is an int8 file. Calibration needs the ${MODEL_FILES.fp32} it was made from beside it.`,
    );
  // The new file records a new self-test, which must not hide a fault in the old.
  if (fp32 !== file) await selfTested(fp32, 'cpu');

  log(`Reading ${options.images}.`);
  const sample = await sampleImages(options.images, fp32.metadata.preprocessing, MOST_IMAGES);
  try {
    checkSample(options, sample);
    const images = sample.names.map((_, index) => sample.pixels.get(index));
    const calibrated = await calibrateFile(decodeOnnx(fp32.bytes), fp32.metadata, images);
    const flaggedBefore = checkFlags(options, sample, fp32.metadata, calibrated);
    const int8 = fp32 === file ? undefined : await calibrateInt8(decodeOnnx(file.bytes), calibrated, images);
    if (int8) log(int8.summary);

    // An int8 file is ignored beside any fp32 file but its own, so the model changes with the last write.
    await mkdir(out, { recursive: true });
    await (int8?.bytes ? writeFileAtomic(int8Path, Buffer.from(int8.bytes)) : rm(int8Path, { force: true }));
    await writeFileAtomic(fp32Path, Buffer.from(encodeFile(calibrated)));
    return {
      metadata: calibrated.metadata,
      flaggedBefore,
      int8: Boolean(int8?.bytes),
      problems: sample.problems,
    };
  } finally {
    sample.pixels.close();
  }
}
