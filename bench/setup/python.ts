// The peers' scratch environments.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { benchPath, run } from '../run.js';

/** Installs the pinned packages, and returns the environment's interpreter. */
export async function preparePython(name: 'serving' | 'training', work: string): Promise<string> {
  const folder = join(work, `python-${name}`);
  const python = join(folder, 'bin/python');
  if (!existsSync(python)) {
    console.error(`Installing the ${name} peers into ${folder}.`);
    await run(['python3', '-m', 'venv', folder]);
  }
  const requirements = benchPath(`peers/requirements-${name}.txt`);
  await run([python, '-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', requirements]);
  return python;
}
