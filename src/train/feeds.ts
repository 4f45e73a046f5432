// Fills a program's inputs from the examples.
import { sizeOf } from '../graph/graph.js';
import type { Random } from '../random.js';
import { gatherRows, rowOf } from '../rows.js';
import type { Feeds } from '../runtime/session.js';
import type { Examples } from './examples.js';
import type { Learner } from './learner.js';
import type { Stage } from './methods/method.js';
import type { ParameterValues } from './parameters.js';

type Feed = Feeds[string];

export function examplesFeed(
  { shape, type }: Examples,
  count: number,
  write: (target: Feed['data'], row: number) => void,
): Feed {
  const width = sizeOf(shape);
  const data = type === 'uint8' ? new Uint8Array(count * width) : new Float32Array(count * width);
  for (let row = 0; row < count; row++) write(rowOf(data, width, row), row);
  return { data, dims: [count, ...shape] };
}

export function parameterFeeds({ weights, statistics }: ParameterValues): Feeds {
  return {
    weights: { data: weights, dims: [weights.length] },
    statistics: { data: statistics, dims: [statistics.length] },
  };
}

export function scalarFeeds(scalars: Record<string, number>): Feeds {
  return Object.fromEntries(
    Object.entries(scalars).map(([name, value]) => [name, { data: Float32Array.of(value), dims: [] }]),
  );
}

export function rowsFeed(matrix: Uint8Array | Float32Array, width: number, indices: number[]): Feed {
  return { data: gatherRows(matrix, width, indices), dims: [indices.length, width] };
}

/** The inputs of a shard that do not depend on earlier steps, so they can be made while one runs. */
export function viewFeeds(
  learner: Learner,
  stage: Stage,
  indices: number[],
  epoch: number,
  random: Random,
): Feeds {
  const { examples, syntheticCount, network, settings } = learner;
  const feeds: Feeds = {};
  for (const [index, view] of stage.views.entries()) {
    feeds[`view${index}`] = examplesFeed(examples, learner.viewSize(view), (target, row) =>
      examples.write(target, indices[row], view, epoch),
    );
  }
  if (syntheticCount > 0) {
    feeds.synthetic = examplesFeed(examples, syntheticCount, (target) =>
      examples.writeSynthetic(target, random),
    );
  }
  if (settings.dropout > 0) {
    const dims = [indices.length, network.embeddingSize];
    const kept = (): number => (random() < settings.dropout ? 0 : 1 / (1 - settings.dropout));
    feeds.dropoutMask = { data: Float32Array.from({ length: sizeOf(dims) }, kept), dims };
  }
  return feeds;
}
