/** The options of `rollingsync diff`. Its work is loaded only when it runs. */
import type { Command } from 'commander';
import type { KubeOptions } from '../../runtime/options/kube-options.ts';
import { declareSomeControllerOptions } from '../../runtime/options/options.ts';
import { clusterCommand, nonEmpty, outputOption, positive, timeoutOption } from './options.ts';
import { perform, type Format } from './output.ts';

export interface DiffOptions extends KubeOptions {
  lane?: string;
  step?: number;
  release?: number;
  stat?: boolean;
  timeout: number;
  output?: Format;
  argocdRepoServer?: string;
}

const EPILOGUE = `
It shows the diff that the controller has stored. For a step without one, it renders the diff itself, given --argocd-repo-server.

Exit codes: 0 shown, whether or not anything changes; 1 a diff is missing or incomplete, or another error.`;

export function diffCommand(): Command {
  const command = clusterCommand('diff', 'show what a release changes in the manifests of a step')
    .argument('<name>', 'an ApplicationSet', nonEmpty)
    .option(
      '--lane <name>',
      'the lane (default: the only one that waits for approval, or that is unfinished)',
      nonEmpty,
    )
    .option('--step <number>', 'the step (default: the open one, which is the one to approve, or else all)', positive)
    .option('--release <number>', 'the release (default: the one that the step is on or is offered)', positive)
    .option('--stat', 'list the resources that change, without their lines')
    .addOption(timeoutOption('how long to wait for a diff that is being made', '30s'))
    .addOption(outputOption())
    .option('--argocd-namespace <name>', "Argo CD's namespace (default: the set's if Argo CD is there, or argocd)");
  return declareSomeControllerOptions(command, [
    ...(['repoServer', 'repoServerPlaintext', 'repoServerCaCertPath'] as const),
    ...(['repoServerClientCertPath', 'repoServerClientCertKeyPath'] as const),
  ])
    .addHelpText('after', EPILOGUE)
    .action((name: string) => perform(async () => (await import('./diff.ts')).diff(name, command)));
}
