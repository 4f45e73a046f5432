// Running other programs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

/** A path under bench/, seen from the compiled files in bench/dist/. */
export function benchPath(name: string): string {
  return fileURLToPath(new URL(`../${name}`, import.meta.url));
}

export const OODSCREEN = [process.execPath, benchPath('../dist/cli/main.js')];

export const QUIET_ENV = { ...process.env, ORT_DISABLE_TELEMETRY: '1', BENTOML_DO_NOT_TRACK: 'true' };

/** Returns the program's stdout, and passes its stderr on. */
export async function run([program, ...args]: string[]): Promise<string> {
  const child = spawn(program, args, { env: QUIET_ENV, stdio: ['ignore', 'pipe', 'inherit'] });
  const stop = (): void => void child.kill();
  process.on('exit', stop);
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  process.off('exit', stop);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${output}`);
  return output;
}

/** For a program whose last line is JSON. */
export async function runForJson<Value>(command: string[]): Promise<Value> {
  const output = (await run(command)).trimEnd();
  return JSON.parse(output.slice(output.lastIndexOf('\n') + 1));
}
