import { Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../../lib/errors.ts';
import { declareKubeOptions } from '../../runtime/options/kube-options.ts';
import { webAddress } from '../../argocd/web-address.ts';
import type { DashboardOptions } from '../dashboard/run.ts';

export function dashboardCommand(): Command {
  const command = new Command('dashboard').description('serve a live page of the rollouts, on this machine only');
  return declareKubeOptions(command)
    .option('-A, --all-namespaces', 'show the sets of every namespace')
    .option('-l, --selector <selector>', 'show only the sets with these labels')
    .option('--port <number>', 'the port on 127.0.0.1 (default: any free one)', port)
    .option('--argocd-url <url>', "where links into Argo CD lead (default: argocd-cm's url)", argocdUrl)
    .option('--read-only', 'offer no buttons, and refuse every control')
    .action(async (options: DashboardOptions) => {
      const { runDashboard } = await import('../dashboard/run.ts');
      await runDashboard(options).catch((error: unknown) => command.error(`error: ${messageOf(error)}`));
    });
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number up to 65535.');
  return Number(text);
}

function argocdUrl(text: string): string {
  const address = webAddress(text);
  if (!address) throw new InvalidArgumentError('Give an http or https URL, such as https://argocd.example.com.');
  return address;
}
