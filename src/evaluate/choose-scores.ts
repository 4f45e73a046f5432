// Which scores run. One that was asked for by name must be possible; others are passed over with a reason.
import { UserError } from '../errors.js';
import type { PreparedScore, ScoreContext } from '../ood/scores/detector.js';
import { DETECTORS, type ScoreName } from '../ood/scores/index.js';

const NAMES = Object.keys(DETECTORS) as ScoreName[];

export interface ScoreChoice {
  names: ScoreName[];
  /** Those that were named. */
  required: string[];
  /** Why each of the others was left out. */
  skipped: Partial<Record<ScoreName, string>>;
}

export function chooseScores(asked: string[] = []): ScoreChoice {
  const required = asked.map((name) => name.trim().toLowerCase()).filter(Boolean);
  const unknown = required.find((name) => name !== 'all' && !Object.hasOwn(DETECTORS, name));
  if (unknown) throw new UserError(`There is no score "${unknown}". Choose from all, ${NAMES.join(', ')}.`);
  if (required.length > 0) {
    return {
      names: NAMES.filter((name) => required.includes('all') || required.includes(name)),
      required,
      skipped: {},
    };
  }
  const slow = NAMES.filter((name) => DETECTORS[name].slow);
  return {
    names: NAMES.filter((name) => !slow.includes(name)),
    required,
    skipped: Object.fromEntries(
      slow.map((name) => [name, `it is slow; ask for it with --scores all or --scores ${name}`]),
    ),
  };
}

export function prepareScores(
  choice: ScoreChoice,
  context: ScoreContext,
): Pick<ScoreChoice, 'skipped'> & { scores: Map<ScoreName, PreparedScore> } {
  const scores = new Map<ScoreName, PreparedScore>();
  const skipped = { ...choice.skipped };
  for (const name of choice.names) {
    try {
      scores.set(name, DETECTORS[name].prepare(context));
    } catch (cause) {
      if (!(cause instanceof UserError)) throw cause;
      if (choice.required.includes(name))
        throw new UserError(`Cannot compute ${name}: ${cause.message}.`, { cause });
      skipped[name] = cause.message;
    }
  }
  return { scores, skipped };
}
