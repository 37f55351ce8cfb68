/** The flags and variables of `rollingsync server`. */
import type { Command } from 'commander';
import { readTable, type Values } from '../../runtime/options/options.ts';
import { flagOnly, KUBE_SETTINGS, ours, preset, SETTINGS, strict } from '../../runtime/options/table.ts';
import { address, boolean, integer, text, type ValueKind } from '../../runtime/options/values.ts';
import type { GroupExtension } from './protocol.ts';

/** A group's name may hold any character, commas and equals signs included. So a variable has one entry on each line. */
const groupExtensions: ValueKind<GroupExtension[]> = {
  placeholder: '<extension=group>',
  parse: (value, earlier = []) => [
    ...earlier,
    ...value.split('\n').flatMap((line) => {
      if (line.trim() === '') return [];
      const [, extension, group] = /^([\w-]+)=(.{1,253})$/.exec(line.trim()) ?? [];
      if (!extension || !group) throw new Error('expected EXTENSION=GROUP, such as rollingsync-release=release-team');
      return { extension, group };
    }),
  ],
};

export const SERVER_SETTINGS = {
  addr: preset(':8080', flagOnly('addr', address, 'where to take the calls of argocd-server')),
  secretsDir: preset(
    '/app/config/extensions',
    ours('secrets-dir', text, "a folder with a file for each extension's secret, named after the extension"),
  ),
  groupExtensions: strict(
    preset('', ours('group-extension', groupExtensions, 'an extension that only this group may invoke; repeatable')),
  ),
  readOnly: strict(
    preset('false', ours('read-only', boolean, 'refuse every control, and need no secret for steering')),
  ),
  steerAcrossProjects: strict(
    preset('false', ours('steer-across-projects', boolean, "take controls that act on other projects' Applications")),
  ),
  maxCalls: preset('1000', ours('max-calls', integer(1), 'calls that may be open at once, streams included')),
  maxCallsPerUser: preset('40', ours('max-calls-per-user', integer(1), 'how many of those one user may have')),
  namespaces: SETTINGS.namespaces,
  probeAddr: SETTINGS.probeAddr,
  logLevel: { ...SETTINGS.logLevel, variables: ['ROLLINGSYNC_LOGLEVEL'] },
  logFormat: { ...SETTINGS.logFormat, variables: ['ROLLINGSYNC_LOGFORMAT'] },
  kubeconfig: KUBE_SETTINGS.kubeconfig,
  context: KUBE_SETTINGS.context,
  namespace: KUBE_SETTINGS.namespace,
};

export interface ServerOptions extends Values<typeof SERVER_SETTINGS> {
  /** Warnings to log at the start: what was ignored, and why. */
  notes: string[];
}

/** Call this after the command has been parsed. */
export function readServerOptions(command: Command, env: NodeJS.ProcessEnv): ServerOptions {
  const notes: string[] = [];
  const values = readTable(SERVER_SETTINGS, { flags: command.opts(), env, notes });
  if (values.addr === '0') throw new Error('--addr must be an address, such as :8080');
  if (values.readOnly && values.groupExtensions.length > 0) {
    throw new Error('--group-extension is for approvals, which --read-only refuses: leave one of them out');
  }
  return { ...values, notes };
}
