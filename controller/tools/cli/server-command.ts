import { Command } from 'commander';
import { messageOf } from '../../lib/errors.ts';
import { declareSettings } from '../../runtime/options/options.ts';
import { readServerOptions, SERVER_SETTINGS, type ServerOptions } from '../server/options.ts';

export function serverCommand(): Command {
  const command = new Command('server').description("serve the rollouts to Argo CD's UI, behind its proxy");
  return declareSettings(command, SERVER_SETTINGS).action(async () => {
    const options = optionsOf(command);
    const { runServer } = await import('../server/run.ts');
    process.exit(await runServer(options));
  });
}

function optionsOf(command: Command): ServerOptions {
  try {
    return readServerOptions(command, process.env);
  } catch (error) {
    return command.error(`error: ${messageOf(error)}`);
  }
}
