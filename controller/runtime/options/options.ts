/** Turns the controller's command line and environment into options. A flag beats a variable, which beats the default. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { createHash } from 'node:crypto';
import { messageOf } from '../../lib/errors.ts';
import { parseProxy } from '../../lib/proxy.ts';
import { onConflictingRepeat } from './repeated-flags.ts';
import { IDLE_SETTINGS, KUBE_SETTINGS, SETTINGS, type Setting } from './table.ts';

export const STOCK_LEASE = '58ac56fa.applicationsets.argoproj.io';

export type Values<Table> = {
  [Key in keyof Table]: Table[Key] extends Setting<infer T>
    ? Table[Key] extends { default: string }
      ? T
      : T | undefined
    : never;
};

/** Each field is described in `table.ts`. */
export interface ControllerOptions extends Omit<Values<typeof SETTINGS>, 'debug'> {
  policyOverride: boolean;
  leaderElectionId: string;
  /** The options for `connect`, except its callbacks. */
  kube: Values<typeof KUBE_SETTINGS> & { maxConcurrentRequests: number; watchIdleTimeoutMs: number };
  /** Warnings to log at the start: what was ignored, and why. */
  notes: string[];
}

interface OptionSources {
  flags: Record<string, unknown>;
  env: NodeJS.ProcessEnv;
  notes: string[];
}

const overridden = new WeakMap<Command, Set<string>>();

export function declareControllerOptions(command: Command): Command {
  const settings: Setting[] = [...Object.values(SETTINGS), ...Object.values(KUBE_SETTINGS)];
  for (const setting of settings) if (setting.flag) command.addOption(optionOf(setting.flag, setting));
  for (const setting of IDLE_SETTINGS) if (setting.flag) command.addOption(optionOf(setting.flag, setting).hideHelp());
  const flags = new Set<string>();
  overridden.set(command, flags);
  onConflictingRepeat(command, (flag) => flags.add(flag));
  return command;
}

/** For another command that runs in the cluster, and has a table of its own. */
export function declareSettings(command: Command, table: Record<string, Setting>): Command {
  for (const setting of Object.values(table)) if (setting.flag) command.addOption(optionOf(setting.flag, setting));
  return command;
}

/** For a command that works out what a controller with these settings would do. */
export function declareSomeControllerOptions(command: Command, keys: (keyof typeof SETTINGS)[]): Command {
  for (const setting of keys.map((key): Setting => SETTINGS[key])) {
    if (setting.flag) command.addOption(optionOf(setting.flag, { ...setting, default: undefined }));
  }
  // As in Go, a switch takes a value only after `=`. Otherwise it would swallow the argument that follows it.
  const switches = new Set(command.options.filter(({ optional }) => optional).map(({ long }) => long));
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (words) => parseOptions(words.map((word) => (switches.has(word) ? `${word}=true` : word)));
  return command;
}

/** Call this after the command has been parsed. Throws if it would be unsafe to start with these options. */
export function readControllerOptions(command: Command, env: NodeJS.ProcessEnv): ControllerOptions {
  // The note omits the values, since a value may be a credential.
  const notes = [...(overridden.get(command) ?? [])].map(
    (flag) => `${flag} is given more than once; the last value counts`,
  );
  const input: OptionSources = { flags: command.opts(), env, notes };
  const { debug, ...values } = readTable(SETTINGS, input);
  const kube = readTable(KUBE_SETTINGS, input);
  const { dryRun, maxConcurrentRequests, watchIdleTimeoutMs } = values;
  if (values.namespaces.length > 0 && values.scmProviders && values.allowedScmProviders.length === 0) {
    throw new Error(
      '--applicationset-namespaces lets more people write sets, and a set can send a token to any URL: ' +
        'add --allowed-scm-providers or --enable-scm-providers=false',
    );
  }
  if (dryRun && values.leaderElection) input.notes.push('A dry run holds no Lease, so that it keeps no writer waiting');
  if (values.scmProxyUrl) checkScmProxy(values.scmProxyUrl);
  if (values.repoServerPlaintext && (values.repoServerCaCertPath || values.repoServerStrictTls)) {
    input.notes.push('The repo-server is not verified: --repo-server-plaintext turns TLS off, whatever CA is given');
  }
  noteIdleSettings(input);
  return {
    ...values,
    shardSelector: values.shardSelector || undefined,
    logLevel: debug ? 'debug' : values.logLevel,
    // As in Argo CD, only the variable turns the override off: `--policy` alone leaves it on.
    policyOverride: values.policyOverride ?? !SETTINGS.policy.variables.some((name) => env[name]),
    leaderElection: values.leaderElection && !dryRun,
    leaderElectionId: values.leaderElectionId ?? leaseName(values.onlyManaged, values.shardSelector),
    kube: {
      ...kube,
      requestTimeoutMs: kube.requestTimeoutMs || undefined,
      maxConcurrentRequests,
      watchIdleTimeoutMs,
    },
    notes: input.notes,
  };
}

/** Not a `ValueKind`, whose errors quote the value: this one may hold a password. */
function checkScmProxy(address: string): void {
  try {
    parseProxy(address);
  } catch (error) {
    throw new Error(`--scm-proxy-url: ${messageOf(error)}`);
  }
}

function optionOf(flag: string, { short, kind, help, default: preset }: Setting): Option {
  const description = preset && preset !== 'false' ? `${help} (default: ${preset})` : help;
  const option = new Option(`${short ? `-${short}, ` : ''}--${flag} ${kind.placeholder}`, description);
  return option.argParser((value, earlier) => {
    try {
      return kind.parse(value, earlier);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  });
}

function flagValue({ flag }: Setting, { flags }: OptionSources): unknown {
  return flag === undefined ? undefined : flags[new Option(`--${flag}`).attributeName()];
}

export function readTable<Table extends Record<string, Setting>>(table: Table, input: OptionSources): Values<Table> {
  const entries = Object.entries(table).map(([key, setting]) => {
    const given = flagValue(setting, input) ?? variableValue(setting, input);
    return [key, given ?? (setting.default === undefined ? undefined : setting.kind.parse(setting.default))];
  });
  return Object.fromEntries(entries) as Values<Table>;
}

/** An empty variable counts as unset, since manifests often set variables to the empty string. */
function variableValue({ variables, kind, strict }: Setting, { env, notes }: OptionSources): unknown {
  const name = variables.find((candidate) => env[candidate]);
  if (name === undefined) return undefined;
  const value = env[name] ?? '';
  try {
    return kind.parseVariable ? kind.parseVariable(value) : kind.parse(value);
  } catch (error) {
    const problem = `${name} is ${JSON.stringify(value)}: ${messageOf(error)}`;
    if (strict) throw new Error(problem);
    notes.push(`${problem}; using the default`);
    return undefined;
  }
}

function noteIdleSettings(input: OptionSources): void {
  for (const setting of IDLE_SETTINGS) {
    const flagged = flagValue(setting, input) === undefined ? [] : [`--${setting.flag ?? ''}`];
    const names = [...flagged, ...setting.variables.filter((name) => input.env[name])];
    input.notes.push(...names.map((name) => `${name} has no effect: ${setting.help}`));
  }
}

/** Controllers share a Lease exactly when they would write the same sets. */
function leaseName(onlyManaged: boolean, shardSelector: string | undefined): string {
  const shard = shardSelector && `shard-${createHash('sha256').update(shardSelector).digest('hex').slice(0, 10)}`;
  const scope = [shard, onlyManaged && 'managed'].filter(Boolean);
  return scope.length === 0 ? STOCK_LEASE : `${scope.join('.')}.rollingsync.dev`;
}
