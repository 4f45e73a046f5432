// Seeded randomness. Stored checkpoints and model self-tests depend on these exact sequences.

/** Returns the next number in [0, 1). */
export type Random = () => number;

function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

/** A SplitMix32 stream. Each list of integers, such as (seed, epoch, step), names its own stream. */
export function createRandom(...keys: number[]): Random {
  let state = keys.reduce((mixed, key) => scramble(mixed + scramble(key) + 0x9e3779b9), 0);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return scramble(state) / 2 ** 32;
  };
}

export function randomInteger(random: Random, below: number): number {
  return Math.floor(random() * below);
}

export function randomNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

export function shuffled<T>(items: Iterable<T>, random: Random): T[] {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = randomInteger(random, last + 1);
    [result[last], result[other]] = [result[other], result[last]];
  }
  return result;
}
