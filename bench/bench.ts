// What the parts share. Environments, images and models are prepared when a part first needs them.
import { mkdirSync } from 'node:fs';
import type { Options } from './options.js';
import { Results } from './results.js';
import { type Bodies, type ImageKind, prepareBodies } from './setup/images.js';
import { type Network, prepareModel } from './setup/models.js';
import { preparePython } from './setup/python.js';

export interface Bench {
  options: Options;
  results: Results;
  /** The choices that `--only` names, or `otherwise` (all of them by default) if it names none. */
  chosen<Choice>(choices: readonly Choice[], otherwise?: readonly NoInfer<Choice>[]): readonly Choice[];
  python(name: 'serving' | 'training'): Promise<string>;
  bodies(kind: ImageKind): Promise<Bodies>;
  model(network: Network): Promise<string>;
}

function onceEach<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as Value;
  };
}

export function createBench(options: Options): Bench {
  mkdirSync(options.work, { recursive: true });
  return {
    options,
    results: new Results(options.out, options.update ?? false),
    chosen(choices, otherwise = choices) {
      const named = choices.filter((choice) => options.only.includes(String(choice)));
      return named.length > 0 ? named : otherwise;
    },
    python: onceEach((name) => preparePython(name, options.work)),
    bodies: onceEach((kind) => prepareBodies(kind, options)),
    model: onceEach((network) => prepareModel(network, options)),
  };
}
