/** The `rollingsync` command with all its subcommands. Building it runs nothing, so the manual is generated from it too. */
import { Command } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { refuseConflictingRepeats } from './runtime/options/repeated-flags.ts';
import { checkCommand } from './tools/cli/check-command.ts';
import { completionCommand } from './tools/cli/completion-command.ts';
import { controlCommands } from './tools/cli/control-commands.ts';
import { controllerCommand } from './tools/cli/controller-command.ts';
import { dashboardCommand } from './tools/cli/dashboard-command.ts';
import { diffCommand } from './tools/cli/diff-command.ts';
import { planCommand } from './tools/cli/plan-command.ts';
import { renderCommand } from './tools/cli/render-command.ts';
import { serverCommand } from './tools/cli/server-command.ts';
import { historyCommand, statusCommand, waitCommand } from './tools/cli/status-command.ts';

export function createProgram(name: string): Command {
  const program = new Command(name)
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions();
  const groups = {
    'See rollouts:': [statusCommand(), diffCommand(), waitCommand(), historyCommand(), dashboardCommand()],
    'Steer a rollout:': controlCommands(),
    'Before you apply or switch:': [planCommand(), renderCommand(), checkCommand()],
    'Other commands:': [controllerCommand(), serverCommand(), completionCommand()],
  };
  for (const [title, commands] of Object.entries(groups)) {
    program.commandsGroup(title);
    for (const command of commands) program.addCommand(command);
  }
  // For the commands that run in a Pod, the last value of a repeated flag wins, as in Go, since a Kustomize overlay changes a flag by
  // adding it again.
  for (const command of program.commands) {
    if (!['controller', 'server'].includes(command.name())) refuseConflictingRepeats(command);
  }
  program.helpCommand(true);
  return program;
}
