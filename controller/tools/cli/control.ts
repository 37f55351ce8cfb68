/** `rollingsync pause`, `approve` and the other controls. */
import { isatty } from 'node:tty';
import { APPLICATION_SETS } from '../../api/applicationset.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import type { Connection } from '../../kube/connection.ts';
import { messageOf } from '../../lib/errors.ts';
import { answerTo } from '../controls/answer.ts';
import { applyControls, previewControls, whoAmI } from '../controls/apply.ts';
import { holdsFor, type SetControls } from '../controls/cluster-holds.ts';
import type { Control, SetRef, Signer } from '../controls/control.ts';
import { inferLanes, inNamedLanes, lanesAmong } from '../controls/selection.ts';
import { NeedsLane, NoRollout, NoSuchSet } from '../controls/target.ts';
import { NoSuchLane } from '../controls/unknown-lane.ts';
import { lookUpUnattended } from '../lookup/unattended.ts';
import type { Scope } from '../view/reader.ts';
import { notFound, scopeOf, setRefOf, whereElse, withCluster } from './cluster.ts';
import type { ControlOptions } from './control-commands.ts';
import { complain, EXIT, print } from './output.ts';
import { styled } from './text.ts';
import { tinted } from './theme.ts';

export function steer(
  verb: Control['action'],
  name: string | undefined,
  application: string | undefined,
  options: ControlOptions,
): Promise<number> {
  const controls = controlsOf(verb, application, options);
  if (options.token !== undefined && !options.deletions) throw new Error('--token goes with --deletions');
  if (verb === 'rollback' && options.step !== undefined && options.to === undefined)
    throw new Error('--step goes with --to');
  if (name !== undefined && options.all) throw new Error('a name does not go with --all');
  if (!(name || options.all || options.allNamespaces || options.selector)) {
    throw new Error('name a set, or pass --all, --all-namespaces or --selector');
  }
  const ofClusters = name === undefined && (verb === 'hold' || verb === 'unhold');
  if (ofClusters && !options.cluster) throw new Error('for several sets, name a cluster with --cluster');
  return withCluster(options, async (connection) => {
    const lanes = [...new Set(options.lane)];
    const scope = scopeOf(connection, name, options);
    const [sets, signer] = await Promise.all([
      name === undefined ? setsIn(connection, scope, lanes) : [],
      whoAmI(connection),
    ]);
    const run = {
      connection,
      signer,
      timeout: options.timeout,
      alone: name !== undefined,
      asks: asksFirst(verb, options),
    };
    if (name !== undefined)
      return steerLanes(inNamedLanes({ name, namespace: connection.namespace }, controls, lanes), run);
    const work = ofClusters ? await holdsFor(connection, sets, controls) : sets.map((set) => ({ set, controls }));
    return gravest(await Promise.all(work.map((one) => steerOne(one, run))));
  });
}

function gravest(codes: number[]): number {
  return codes.includes(EXIT.error) ? EXIT.error : Math.max(...codes);
}

/** Someone who names the release or its revision has already said what they approve. */
function asksFirst(verb: Control['action'], { yes, deletions, release, revision }: ControlOptions): boolean {
  const isBare = verb === 'approve' && !deletions && release === undefined && revision === undefined;
  return isBare && !yes && isatty(0) && isatty(1);
}

/** One control for each step, Application or cluster that is named. */
function controlsOf(verb: Control['action'], application: string | undefined, options: ControlOptions): Control[] {
  const { release, attempt, revision: revisions, to, token, reason, step = [], app = [], cluster = [] } = options;
  const action = options.deletions ? 'approveDeletions' : options.rollback ? 'retryRollback' : verb;
  const control = { action, release, attempt, revisions, to, token, reason, application };
  const controls = [
    ...[step].flat().map((one) => ({ ...control, step: one })),
    ...app.map((one) => ({ ...control, application: one })),
    ...cluster.map((one) => ({ ...control, cluster: one })),
  ];
  return controls.length > 0 ? controls : [control];
}

/** The sets in the scope that have a rollout, or else their `lanes`. A selector applies to the labels of the ApplicationSet. */
async function setsIn(connection: Connection, scope: Scope, lanes: string[]): Promise<SetRef[]> {
  const { namespace, labelSelector } = scope;
  const [rollouts, selected] = await Promise.all([
    connection.select({ resource: ROLLOUTS, namespace }, (rollout: ApplicationSetRollout) => ({
      set: setRefOf(rollout),
      split: rollout.status?.lanes ? [rollout] : [],
    })),
    labelSelector ? connection.select({ resource: APPLICATION_SETS, namespace, labelSelector }, setRefOf) : undefined,
  ]);
  const keys = selected && new Set(selected.map((set) => `${set.namespace}/${set.name}`));
  const sets = rollouts.filter(({ set }) => keys?.has(`${set.namespace}/${set.name}`) ?? true);
  if (sets.length === 0)
    throw new Error(
      `found no set with a rollout${labelSelector ? ` and the labels ${labelSelector}` : await whereElse(connection, scope)}`,
    );
  if (lanes.length === 0) return sets.map(({ set }) => set);
  return lanesAmong(
    connection,
    sets.flatMap(({ split }) => split),
    lanes,
  );
}

interface ControlRun {
  connection: Connection;
  signer: Signer;
  timeout: number;
  alone: boolean;
  asks: boolean;
}

/** For one set, or some of its lanes. Each lane is a write of its own, so all are checked before any is written. */
async function steerLanes(work: SetControls[], run: ControlRun): Promise<number> {
  if (work.length > 1) {
    const checks = await Promise.allSettled(
      work.map(({ set, controls }) => previewControls(run.connection, set, controls, run.signer)),
    );
    for (const [index, { set }] of work.entries()) {
      const check = checks[index];
      if (check?.status === 'rejected') return reportFailure(run.connection, set, check.reason);
    }
  }
  if (!run.asks) return gravest(await Promise.all(work.map((one) => steerOne(one, run))));
  const codes = [];
  for (const one of work) codes.push(await steerOne(one, run));
  return gravest(codes);
}

async function steerOne(work: SetControls, run: ControlRun): Promise<number> {
  const { set, controls, destinations } = work;
  const { connection, signer, timeout, alone, asks } = run;
  try {
    const preview = asks ? await previewControls(connection, set, controls, signer) : undefined;
    if (preview) {
      const { confirmApproval } = await import('./approve-prompt.ts');
      if (!(await confirmApproval(connection, set, preview))) throw new Error('nothing was approved');
    }
    const applied = await applyControls(connection, set, preview?.controls ?? controls, {
      signer,
      seen: preview?.seen,
      destinations,
    });
    const title = nameOf(applied.set);
    const done = (summary: string): string => `${title}: ${summary}${applied.changed ? '' : ' (unchanged)'}`;
    const cautions = applied.cautions.map((caution) => [styled('yellow', `Caution: ${caution}`)]);
    if (timeout === 0) {
      print([
        [done(applied.changed ? `requested, and not waited for: ${applied.summary}` : applied.summary)],
        ...cautions,
      ]);
      return EXIT.done;
    }
    const { outcome, message, verdict } = await answerTo(connection, applied, timeout);
    if (outcome === 'Void') throw new Error(`the controller did not take the request up: ${message}`);
    if (outcome === 'Pending') {
      complain(
        'warning',
        `${title}: the request is stored, but no controller has taken it up yet. ${message || 'Is one running?'}`,
      );
      return EXIT.timedOut;
    }
    print([
      [done(message)],
      ...cautions,
      ...(alone && verdict ? [[tinted(verdict.phase), `: ${verdict.message}`]] : []),
    ]);
    return EXIT.done;
  } catch (error) {
    if (!(error instanceof NeedsLane)) return reportFailure(connection, set, error);
    return inferLanes(connection, work, error.rollout).then(
      (inLanes) => steerLanes(inLanes, run),
      (refusal: unknown) => reportFailure(connection, set, refusal),
    );
  }
}

async function reportFailure(connection: Connection, set: SetRef, error: unknown): Promise<number> {
  if (error instanceof NoSuchSet) throw await notFound(connection, set);
  const unattended = error instanceof NoRollout ? await lookUpUnattended(connection, set) : undefined;
  const title = nameOf(error instanceof NoSuchLane ? { ...set, lane: undefined } : set);
  complain('error', `${title}: ${messageOf(error)}${unattended ? `. ${unattended.message}` : ''}`);
  return EXIT.error;
}

function nameOf({ namespace, name, lane }: SetRef): string {
  return `${namespace}/${name}${lane === undefined ? '' : ` lane ${lane}`}`;
}
