/** The options of the commands that steer a rollout. Their work is loaded only when they run. */
import { Option, type Command } from 'commander';
import { each } from '../../runtime/options/repeated-flags.ts';
import type { Control } from '../controls/control.ts';
import { clusterCommand, nonEmpty, positive, timeoutOption, withSelection, type SelectionOptions } from './options.ts';
import { perform } from './output.ts';

export interface ControlOptions
  extends SelectionOptions, Pick<Control, 'release' | 'attempt' | 'to' | 'token' | 'reason'> {
  lane?: string[];
  step?: number[] | number;
  app?: string[];
  cluster?: string[];
  revision?: string[];
  all?: boolean;
  deletions?: boolean;
  rollback?: boolean;
  yes?: boolean;
  timeout: number;
}

type Verb = Exclude<Control['action'], 'approveDeletions' | 'retryRollback'>;

const LANE_DEFAULTS: Partial<Record<Verb, string>> = {
  promote: "default: the Application's",
  skip: "default: the Application's",
  abort: 'needed if the set has several',
  rollback: 'needed if the set has several',
};

const REASON = ['--reason <text>', 'why, for the history'] as const;

function control(verb: Verb, description: string, lane: string, name = '<name>'): Command {
  return clusterCommand(verb, description)
    .argument(name, 'an ApplicationSet', nonEmpty)
    .option('--lane <name>', lane, each(nonEmpty))
    .addOption(timeoutOption('how long to wait for the controller to take it up; 0 does not wait', '10s'))
    .action(function (this: Command) {
      const [set, application] = this.args;
      return perform(async () => (await import('./control.ts')).steer(verb, set, application, this.opts()));
    });
}

function fleetControl(verb: Verb, description: string): Command {
  return withSelection(control(verb, description, 'only this lane (repeatable; default: the whole set)', '[name]'))
    .option('--all', 'every set of the namespace')
    .option(...REASON);
}

function request(verb: Verb, description: string): Command {
  const revision =
    verb === 'promote'
      ? "deploy exactly this commit, chart version or digest: the release's own, or the newest"
      : 'the release in flight that is at this commit, chart version or digest; refuse if there is none';
  const command = control(
    verb,
    description,
    `the lane (repeatable; ${LANE_DEFAULTS[verb] ?? 'default: the only one in which this applies'})`,
  )
    .option('--release <id>', 'the release; refuse unless it is in flight', positive)
    .option('--attempt <number>', 'refuse unless this is the current attempt at the release', positive)
    .option('--revision <revision>', `${revision} (repeatable)`, each(nonEmpty));
  return verb === 'promote' ? command.requiredOption(...REASON, nonEmpty) : command.option(...REASON);
}

function holding(verb: Verb, description: string): Command {
  return fleetControl(verb, description)
    .argument('[application]', 'an Application of the set', nonEmpty)
    .option(
      '--cluster <name>',
      'every Application on this cluster, by the name or server in its destination (repeatable)',
      each(nonEmpty),
    );
}

export function controlCommands(): Command[] {
  return [
    fleetControl('pause', 'start no new sync; running ones finish'),
    fleetControl('resume', 'end a pause'),
    request('approve', 'open the step that waits for approval, or confirm a held deletion')
      .option('--step <number>', 'the step (repeatable; default: the one that waits)', each(positive))
      .option('-y, --yes', 'on a terminal, do not show the release and ask first')
      .addOption(
        new Option('--deletions', 'confirm the held deletion').conflicts([
          'lane',
          'step',
          'release',
          'attempt',
          'revision',
        ]),
      )
      .addOption(new Option('--token <token>', 'refuse unless this is the held deletion').argParser(nonEmpty)),
    request('promote', 'give a step or an Application the newest spec and revision now, out of order')
      .option('--step <number>', 'the step (repeatable)', each(positive))
      .addOption(
        new Option('--app <application>', 'the Application (repeatable)').argParser(each(nonEmpty)).conflicts('step'),
      ),
    request('skip', 'let this release go on without an Application').argument(
      '<application>',
      'an Application of the set',
      nonEmpty,
    ),
    holding('hold', 'neither touch nor wait for an Application, or for all on a cluster'),
    holding('unhold', 'lift a hold'),
    request('retry', 'sync the failed Applications again; once aborted or rolled back, redeploy the release').option(
      '--rollback',
      'only sync again what has failed in a rollback, and never redeploy',
    ),
    request('abort', 'end this release where it is'),
    request('rollback', 'return the Applications that this release has reached to what they ran before')
      .option('--to <release>', 'return to this earlier release instead, from "rollingsync history"', positive)
      .option('--step <number>', 'with --to: return only this step and those after it', positive),
    request(
      'redeploy',
      'end an abort or a rollback, and roll its change out again, with any commits that it has held back',
    ),
  ];
}
