import { Argument, Command, Option } from 'commander';
import { DEFAULT_SETTINGS, LOG_LEVELS, type ServerOptions, type Settings } from '../serve/settings.js';
import { deviceOption, precisionOption } from './model-options.js';
import { nonNegative, positiveInteger, wholeNumber } from './options.js';

const OPTIONS = [
  new Option('--host <address>', 'the address to listen on'),
  new Option('--port <number>', 'the port; 0 takes any free one').argParser(wholeNumber),
  deviceOption(),
  precisionOption(),
  new Option('--base-path <prefix>', 'a path prefix under which every route answers too'),
  new Option('--default-model <name>', 'answers requests that name no model (default: the first by name)'),
  new Option('--workers <count>', 'processes (default: one a core)').argParser(positiveInteger),
  new Option('--max-image-mib <MiB>', 'the largest image file').argParser(positiveInteger),
  new Option('--max-megapixels <count>', 'the largest image').argParser(positiveInteger),
  new Option('--upload-budget-mib <MiB>', 'request bodies held at once').argParser(positiveInteger),
  new Option('--decode-budget-mib <MiB>', 'pixels being decoded at once').argParser(positiveInteger),
  new Option('--upload-timeout <seconds>', 'the time a body may take to arrive').argParser(positiveInteger),
  new Option('--shutdown-delay <seconds>', 'how long to serve on after SIGTERM').argParser(nonNegative),
  new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS),
];

async function serve(models: string | undefined, options: ServerOptions): Promise<void> {
  const { startServer } = await import('../serve/server.js');
  const starting = startServer({ ...options, models: models ?? process.env.OODSCREEN_MODELS });
  // A failure to start is reported below.
  const close = (delay?: number) => () => starting.then((server) => server.close(delay)).catch(() => {});
  // A second Ctrl-C finds no handler, and ends the process at once.
  process.on('SIGTERM', close()).once('SIGINT', close(0));
  await (await starting).closed;
}

export const serveCommand = new Command('serve')
  .description('classify and screen images over HTTP')
  .addArgument(
    new Argument(
      '[models]',
      'a model or a folder of models (default: the shipped ones; env: OODSCREEN_MODELS)',
    ),
  )
  .addHelpText(
    'after',
    '\nExample:\n  oodscreen serve my-model\n  curl --data-binary @photo.jpg http://127.0.0.1:8080/v1/classify',
  )
  .action(serve);

for (const option of OPTIONS) {
  const variable = `OODSCREEN_${option.name().toUpperCase().replaceAll('-', '_')}`;
  // Kubernetes sets OODSCREEN_PORT=tcp://… in every pod beside a service named oodscreen.
  const unset = /^(tcp:\/\/.*)?$/.test(process.env[variable] ?? 'set');
  if (!unset) option.env(variable);
  serveCommand.addOption(option.default(DEFAULT_SETTINGS[option.attributeName() as keyof Settings]));
}
