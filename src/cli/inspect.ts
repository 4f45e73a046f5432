import { Command } from 'commander';
import type { LoadOptions } from '../model/model.js';
import { deviceOption, precisionOption } from './model-options.js';

async function inspect(path: string, { json, ...options }: LoadOptions & { json?: boolean }): Promise<void> {
  const { loadModel } = await import('../model/model.js');
  const { formatInspection, inspectModel } = await import('../model/inspect.js');
  const model = await loadModel(path, { ...options, report: console.error });
  const inspection = await inspectModel(model).finally(model.close);
  console.log(json ? JSON.stringify(inspection, null, 2) : formatInspection(inspection));
}

export const inspectCommand = new Command('inspect')
  .description('describe a model, run its self-test on this machine and time it')
  .argument('<model>', 'a model folder or one .onnx file')
  .addOption(deviceOption())
  .addOption(precisionOption())
  .option('--json', 'print JSON')
  .addHelpText('after', '\nExample:\n  oodscreen inspect my-model --device cuda')
  .action(inspect);
