// Pictures of nothing: blanks, noise and writing. A network that never met them gives them confident labels.
import type { RawImage } from '../image/preprocessing.js';
import { type Random, randomInteger, randomNormal } from '../random.js';

/** How far a point, with coordinates from 0 to 1, is from the first colour towards the second. */
type Pattern = (x: number, y: number) => number;

/** Spread evenly over the orders of magnitude. */
function logUniform(random: Random, low: number, high: number): number {
  return low * (high / low) ** random();
}

/** Several times faster than `% 1`. */
function fraction(value: number): number {
  return value - Math.floor(value);
}

function gradient(random: Random): Pattern {
  const [across, down] = [random() - 0.5, random() - 0.5];
  return (x, y) => 0.5 + across * (x - 0.5) + down * (y - 0.5);
}

/** Random values on a grid, from clouds to grain. */
function blotches(random: Random, side: number): Pattern {
  const [columns, rows] = [0, 1].map(() => Math.ceil(logUniform(random, 3, side)));
  const grid = Float32Array.from({ length: (columns + 1) * (rows + 1) }, random);
  const smooth = random() < 0.7;
  const along = (start: number, across: number): number =>
    grid[start] * (1 - across) + grid[start + 1] * across;
  return (x, y) => {
    const corner = Math.floor(y * rows) * (columns + 1) + Math.floor(x * columns);
    if (!smooth) return grid[corner];
    const across = fraction(x * columns);
    const down = fraction(y * rows);
    return along(corner, across) * (1 - down) + along(corner + columns + 1, across) * down;
  };
}

/** Lines of made-up letters, each some strokes on a grid of 4 by 7 cells, from one large word to a full page. */
function writing(random: Random, side: number): Pattern {
  const lineHeight = logUniform(random, 1 / side, 0.7);
  const letterWidth = lineHeight * (0.35 + 0.3 * random());
  const [left, top] = [0.2 * random(), random() < 0.5 ? 0.15 * random() : (1 - lineHeight) * random()];
  const lines = Math.ceil((random() < 0.5 ? 1 : random()) * Math.floor((1 - top) / lineHeight));
  const ragged = random();
  const lineEnds = Array.from({ length: lines }, () => 1 - left - ragged * random() * (0.8 - left));
  const letters = Int32Array.from({ length: 97 }, () =>
    random() < 0.15 ? 0 : randomInteger(random, 64) | (1 << randomInteger(random, 6)),
  );
  return (x, y) => {
    const line = (y - top) / lineHeight;
    const column = (x - left) / letterWidth;
    if (line < 0 || line >= lines || column < 0 || x > lineEnds[Math.floor(line)]) return 0;
    const cellX = Math.floor(fraction(column) * 4);
    const cellY = Math.floor(fraction(line) * 7);
    if (cellX > 2 || cellY > 4) return 0;
    const strokes = (1 << cellX) | (cellY % 2 === 0 ? 8 << (cellY / 2) : 0);
    return letters[(Math.floor(line) * 31 + Math.floor(column)) % letters.length] & strokes ? 1 : 0;
  };
}

const blank = (): Pattern => () => 0;
const PATTERNS = [blank, blank, gradient, blotches, blotches, writing, writing, writing];

function colourPair(random: Random, channels: number): number[][] {
  const kind = random();
  // Black and white are the commonest grounds by far.
  const ground = kind < 0.25 ? 255 : kind < 0.45 ? 0 : kind < 0.6 ? 255 * random() : undefined;
  const first = Array.from({ length: channels }, () => ground ?? 255 * random());
  const opposite = first[0] < 128 ? 255 : 0;
  const tinted = random() < 0.5;
  return [first, first.map(() => (tinted ? 255 * random() : opposite))];
}

export function paintSynthetic({ data, width: side, channels }: RawImage, random: Random): void {
  const pattern = PATTERNS[randomInteger(random, PATTERNS.length)](random, side);
  const [ground, ink] = colourPair(random, channels);
  const grain = random() < 0.35 ? logUniform(random, 2, 128) : 0;
  const colouredGrain = random() < 0.5;
  const pixels = new Uint8ClampedArray(data.buffer, data.byteOffset, data.length);
  for (let pixel = 0; pixel < side * side; pixel++) {
    const x = pixel % side;
    const y = Math.floor(pixel / side);
    // Several samples a pixel, as shrinking a larger picture would blend.
    let mix = 0;
    for (let sample = 0; sample < 4; sample++) {
      mix += pattern((x + (sample + 0.5) / 4) / side, (y + (((sample * 3 + 1) % 4) + 0.5) / 4) / side) / 4;
    }
    let noise = 0;
    for (let channel = 0; channel < channels; channel++) {
      if (grain && (colouredGrain || channel === 0)) noise = grain * randomNormal(random);
      pixels[pixel * channels + channel] = ground[channel] + mix * (ink[channel] - ground[channel]) + noise;
    }
  }
}
