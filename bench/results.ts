// Every measurement, saved as it is made.
import { existsSync, readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { usableCpus } from '#dist/runtime/cpus.js';
import { quantile } from './statistics.js';

/** What was measured: the part, the server, the network and so on. */
export type Case = Record<string, string | number>;
export type Figures = Record<string, number>;

export interface Sample {
  case: Case;
  figures: Figures;
}

export class Results {
  readonly machine = `${usableCpus()} cores of ${cpus()[0].model}, Node ${process.versions.node}`;
  #earlier: Sample[] = [];
  readonly #fresh: Sample[] = [];

  /** With `update`, the file's samples stay until their case is measured again. */
  constructor(
    readonly path: string,
    update: boolean,
  ) {
    if (update && existsSync(path)) this.#earlier = JSON.parse(readFileSync(path, 'utf8')).samples;
  }

  record(measured: Case, figures: Figures): void {
    const rounded = Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(3))]);
    console.error(Object.values(measured).join(' '), '→', rounded.map((pair) => pair.join(' ')).join(', '));
    this.#earlier = this.#earlier.filter((sample) => !isDeepStrictEqual(sample.case, measured));
    this.#fresh.push({ case: measured, figures: Object.fromEntries(rounded) });
    writeFileAtomic.sync(this.path, JSON.stringify({ machine: this.machine, samples: this.select({}) }));
  }

  select(wanted: Case): Sample[] {
    return [...this.#earlier, ...this.#fresh].filter((sample) =>
      Object.entries(wanted).every(([name, value]) => sample.case[name] === value),
    );
  }

  /** NaN when nothing was measured. */
  median(wanted: Case, figure: string): number {
    return quantile(
      this.select(wanted).map(({ figures }) => figures[figure]),
      0.5,
    );
  }
}
