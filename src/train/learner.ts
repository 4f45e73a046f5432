// Joins a network and a method into the programs that an engine runs.
import { divergenceFromUniform, unitRows } from '../graph/row-maths.js';
import { tf } from '../graph/tf.js';
import { type InputSpec, type Program, trace } from '../graph/tracer.js';
import { createRandom } from '../random.js';
import type { Examples, View } from './examples.js';
import type { Method, Stage } from './methods/method.js';
import { classify, globalAverage, type Layers, type Network } from './networks/layers.js';
import { type Layouts, layersOver, ParameterLayout, pack } from './parameters.js';
import type { Settings } from './settings.js';

const SYNTHETIC_SHARE = 0.08;

export class Learner {
  readonly layouts: Layouts = { weights: new ParameterLayout(), statistics: new ParameterLayout() };
  readonly shardSize: number;
  /** How many synthetic examples follow a shard's views. */
  readonly syntheticCount: number;

  constructor(
    readonly network: Network,
    readonly method: Method,
    readonly examples: Examples,
    readonly classes: number,
    readonly settings: Settings,
  ) {
    this.shardSize = settings.batchSize / settings.shards;
    this.syntheticCount = settings.syntheticWeight > 0 ? Math.ceil(this.shardSize * SYNTHETIC_SHARE) : 0;
    for (const stage of method.stages) this.#declareParameters(stage);
  }

  viewSize({ share = 1 }: View): number {
    return Math.max(Math.round(this.shardSize * share), 1);
  }

  /** One shard's loss, gradient, next statistics and next rows of memory. */
  stepProgram(stage: Stage): Program {
    return {
      inputs: { ...this.#parameterInputs(), ...this.#shardInputs(stage) },
      run: (inputs) => {
        const weights = this.layouts.weights.unpack(inputs.weights);
        const statistics = this.layouts.statistics.unpack(inputs.statistics);
        const updated = new Map(statistics);
        const training = { momentum: inputs.momentum, update: updated.set.bind(updated) };
        let carried: Record<string, tf.Tensor> = {};
        // Unlike valueAndGrads, this allows for weights that the stage does not use.
        const { value, grads } = tf.engine().gradients(() => {
          const { loss, memory } = this.#loss(
            stage,
            { ...layersOver(weights, statistics), training },
            inputs,
          );
          carried = {
            nextMemory: tf.keep(tf.clone(memory)),
            nextStatistics: tf.keep(pack(updated.values())),
          };
          return loss;
        }, [...weights.values()]);
        const gradient = pack(
          [...weights.values()].map((weight, index) => grads[index] ?? tf.zerosLike(weight)),
        );
        return { loss: value, gradient, ...carried };
      },
    };
  }

  inferenceProgram(batchSize: number): Program {
    return {
      inputs: { ...this.#parameterInputs(), examples: this.#examplesInput(batchSize) },
      run: ({ weights, statistics, examples }) => this.infer(weights, statistics, examples),
    };
  }

  infer(
    weights: tf.Tensor,
    statistics: tf.Tensor,
    examples: tf.Tensor,
  ): Record<'logits' | 'probabilities' | 'embedding' | 'profile', tf.Tensor> {
    const layers = layersOver(
      this.layouts.weights.unpack(weights),
      this.layouts.statistics.unpack(statistics),
    );
    // The last block has learnt to ignore much of what makes an image foreign, and the earlier ones have not.
    const averages: tf.Tensor[] = [];
    const onQuarter = (maps: tf.Tensor): void => void averages.push(unitRows(globalAverage(maps)));
    const embedding = this.network.embed({ ...layers, onQuarter }, examples);
    const profile = averages.length > 0 ? tf.concat(averages, 1) : embedding;
    const logits = classify(layers, embedding, this.classes);
    return { logits, probabilities: tf.softmax(logits), embedding, profile };
  }

  #parameterInputs(): Program['inputs'] {
    return {
      weights: { shape: [this.layouts.weights.size] },
      statistics: { shape: [this.layouts.statistics.size] },
    };
  }

  #examplesInput(count: number): InputSpec {
    return { shape: [count, ...this.examples.shape], type: this.examples.type };
  }

  #shardInputs(stage: Stage): Program['inputs'] {
    const rows = { shape: [this.shardSize, this.classes] };
    const scalars = ['momentum', ...Object.keys(stage.schedule?.(0, createRandom()) ?? {})];
    return {
      ...Object.fromEntries(
        stage.views.map((view, index) => [`view${index}`, this.#examplesInput(this.viewSize(view))]),
      ),
      ...Object.fromEntries(scalars.map((name) => [name, { shape: [] }])),
      ...(this.syntheticCount > 0 && { synthetic: this.#examplesInput(this.syntheticCount) }),
      ...(this.settings.dropout > 0 && {
        dropoutMask: { shape: [this.shardSize, this.network.embeddingSize] },
      }),
      candidates: rows,
      memory: rows,
    };
  }

  #loss(stage: Stage, layers: Layers, inputs: Record<string, tf.Tensor>): ReturnType<Stage['step']> {
    const { synthetic, dropoutMask, candidates, memory } = inputs;
    let syntheticLoss: tf.Tensor | number = 0;
    const embed = (batches: tf.Tensor[]): tf.Tensor[] => {
      // One pass for all, because separate batch statistics would hide how unusual the synthetic examples are.
      const all = synthetic ? [...batches, synthetic] : batches;
      const joined = this.network.embed(layers, tf.concat(all));
      // The gradient of tf.split fails on a single part.
      const embeddings =
        all.length === 1
          ? [joined]
          : tf.split(
              joined,
              all.map(({ shape }) => shape[0]),
            );
      if (dropoutMask) embeddings[0] = tf.mul(embeddings[0], dropoutMask);
      if (synthetic)
        syntheticLoss = tf.mean(
          divergenceFromUniform(classify(layers, embeddings[batches.length], this.classes)),
        );
      return embeddings.slice(0, batches.length);
    };
    const result = stage.step({
      layers,
      views: stage.views.map((_, index) => inputs[`view${index}`]),
      embed,
      classify: (embedding) => classify(layers, embedding, this.classes),
      candidates,
      memory,
      schedule: inputs,
    });
    return { ...result, loss: tf.add(result.loss, tf.mul(syntheticLoss, this.settings.syntheticWeight)) };
  }

  /** Traces the loss once with placeholders, to learn which parameters it asks for. */
  #declareParameters(stage: Stage): void {
    const run: Program['run'] = (inputs) => {
      const declareIn =
        (layout: ParameterLayout): Layers['weight'] =>
        (name, shape, initial) => {
          layout.declare(name, shape, initial);
          return tf.broadcastTo(inputs.momentum, shape);
        };
      const layers = {
        weight: declareIn(this.layouts.weights),
        statistic: declareIn(this.layouts.statistics),
        training: { momentum: inputs.momentum, update: () => {} },
      };
      return { loss: this.#loss(stage, layers, inputs).loss };
    };
    trace({ inputs: this.#shardInputs(stage), run });
  }
}
