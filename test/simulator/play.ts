/** Plays a script from beginning to end. */
import { TIME_SLICE } from '../../controller/lib/time-slices.ts';
import { setSizes, SMALL } from '../node-sizes.ts';
import { SECOND } from './clock.ts';
import type { Setup } from './design.ts';
import { make, fixEverything, MILESTONES, type Move } from './moves.ts';
import { helpPipeline } from './pipeline/operator.ts';
import { Simulation } from './simulation.ts';

/** Lets the model and the controller take steps. */
type Progress =
  | { do: 'run'; steps?: number; until?: keyof typeof MILESTONES; app?: number; order?: number }
  | { do: 'rest'; order?: number };

export interface Script {
  setup: Setup;
  /** The moves begin with the controller's first start, not after its first rollout. */
  early?: boolean;
  moves: (Move | Progress)[];
  /** The order of steps once the moves are over. */
  order?: number;
}

/** With `scale`, a small set is planned like a large one, from remembered answers. Slices are off, since they depend on the real time. */
export async function play(script: Script) {
  const sizes = script.setup.scale && setSizes({ ...SMALL, slice: Infinity });
  const { ms } = TIME_SLICE;
  TIME_SLICE.ms = Infinity;
  return playMoves(script).finally(() => {
    TIME_SLICE.ms = ms;
    if (sizes) setSizes(sizes);
  });
}

async function playMoves({ setup, early, moves, order = 0 }: Script) {
  const simulation = new Simulation(setup);
  const { guarantees, clock } = simulation;
  if (!early) await finish(simulation, 0, false);
  if (!early && !guarantees.violation) clock.summarize('the first release is complete');
  for (const move of moves) {
    if (guarantees.violation) break;
    if (move.do === 'run') await run(simulation, move);
    else if (move.do === 'rest') await simulation.rest(move.order ?? 0, false);
    else make(simulation, move);
  }
  for (const ending of [settle, stayQuiet, recover]) {
    if (!guarantees.violation) await ending(simulation, ending === settle ? order : 0);
  }
  return simulation;
}

async function run(simulation: Simulation, { steps = Infinity, until, app, order = 0 }) {
  const reached = () => {
    const all = [...simulation.argo.applications.values()];
    return (app === undefined ? all : all.slice(app % all.length).slice(0, 1)).some(MILESTONES[until]);
  };
  await simulation.run(order, () => steps-- <= 0 || (until !== undefined && reached()));
  for (const [actor, runs] of simulation.stalled) {
    simulation.stalled.set(actor, runs - 1);
    if (runs === 1 && simulation.stalled.delete(actor)) simulation.clock.note(`"${actor}" goes on`);
  }
}

async function settle(simulation: Simulation, order: number) {
  simulation.clock.note('the faults stop');
  await simulation.rest(order, false);
  const { guarantees } = simulation;
  const { operations } = guarantees;
  await poll(simulation, order);
  // The first poll after a sync has ended can still tell the controller something.
  if (guarantees.operations > operations) await poll(simulation, order);
  if (!guarantees.violation) simulation.clock.note(`at rest: ${summaryOf(simulation.status)}`);
}

function summaryOf(status) {
  if (!status) return 'there is no status';
  const { phase, reason, blockers = [], warnings = [] } = status;
  const details = [
    ...blockers.map((one) => `${one.name} ${one.reason}`),
    ...warnings.map((one) => `warning ${one.reason}`),
  ];
  return [phase === reason ? phase : `${phase} (${reason})`, ...details].join(', ');
}

async function poll(simulation: Simulation, order: number) {
  if (simulation.guarantees.violation) return;
  simulation.clock.now += 5 * SECOND;
  simulation.clock.note('Argo CD polls Git');
  await simulation.rest(order, true);
}

async function stayQuiet(simulation: Simulation, order: number) {
  const { guarantees, git } = simulation;
  if (git.lost) {
    make(simulation, { do: 'loseBranch' });
    await settle(simulation, order);
    if (guarantees.violation) return;
  }
  const { writes } = guarantees;
  make(simulation, { do: 'kill' });
  simulation.poll();
  await simulation.run(order, () => guarantees.writes > writes);
  if (guarantees.writes > writes) guarantees.fail('G3', `the controller writes at rest: ${guarantees.lastWrite()}`);
}

async function recover(simulation: Simulation, order: number) {
  if (simulation.guarantees.setDeletion.deleted) return finishDeletion(simulation, order);
  if (isFinished(simulation) && simulation.subjects.every(({ status }) => !status.holds)) return;
  simulation.clock.note('everything is fixed');
  fixEverything(simulation);
  await finish(simulation, order, true);
}

/** With no pause and no hold, and with a person's confirmation, nothing puts the deletion off any more. */
async function finishDeletion(simulation: Simulation, order: number) {
  const { guarantees } = simulation;
  simulation.clock.note('everything is fixed');
  fixEverything(simulation);
  await simulation.rest(order, true);
  make(simulation, { do: 'confirmDeletion' });
  await simulation.rest(order, false);
  if (simulation.status?.setDeleted && guarantees.setDeletion.deleted.cascade !== 'orphan') {
    guarantees.fail('G5', `nothing is wrong, and the deletion does not finish: ${simulation.status.message}`);
  }
}

function isFinished({ status }: Simulation) {
  return status.reason === 'Completed' && !status.warnings.some(({ reason }) => reason === 'LaneChangeWaits');
}

/** Runs to the end of the rollout, with a person at hand for the steps that wait for one. */
async function finish(simulation: Simulation, order: number, polled: boolean) {
  const { guarantees } = simulation;
  const retries = new Map<Simulation, number>();
  const terminated = new Set<string>();
  for (let round = 0; round < (guarantees.pipeline || simulation.setup.lanes ? 20 : 10); round++) {
    // Nobody but Argo CD's poll refreshes a plain Application.
    await simulation.rest(order, polled && (round === 0 || simulation.setup.plainPlatform));
    const empty = simulation.targets.every(({ step }) => step === Infinity);
    if (guarantees.violation || empty || isFinished(simulation)) return;
    for (const subject of simulation.subjects.filter(({ status }) => status.reason !== 'Completed')) {
      promoteSuspects(subject);
      if (simulation.pipelined) helpPipeline(subject, terminated);
      else help(subject, retries, terminated);
    }
  }
  const { message, warnings } = simulation.status;
  const why = warnings.find(({ reason }) => reason === 'LaneChangeWaits')?.message ?? '';
  guarantees.fail('G5', `nothing is wrong, and the rollout does not finish: ${message} ${why}`.trim());
}

/** The status of a failed check may name Applications of a later wave, and ask for their promotion. */
function promoteSuspects(subject: Simulation) {
  const [, suspects] = /the last sync of (.*?) was by hand, or has passed no check/.exec(subject.status.message) ?? [];
  if (!suspects) return;
  for (const [app, name] of [...subject.argo.applications.keys()].sort().entries())
    if (suspects.includes(name)) make(subject, { do: 'promote', app });
  make(subject, { do: 'retry' });
}

function help(subject: Simulation, retries: Map<Simulation, number>, terminated: Set<string>) {
  const { argo, git, status } = subject;
  const { blockers, release, reason } = status;
  const names = [...argo.applications.keys()].sort();
  const outdated = release?.sources.some(({ targetRevision, revision }) => revision !== git.tip(targetRevision));
  const stopped = ['Aborted', 'RolledBack'].includes(reason);
  // A sync by hand to a release whose workload never starts does not end by itself.
  const stuck = blockers.find(({ message }) => message.includes('argocd app terminate-op'));
  if (stuck) {
    terminated.add(stuck.name);
    return make(subject, { do: 'terminate', app: names.indexOf(stuck.name) });
  }
  if (stopped) retries.set(subject, (retries.get(subject) ?? 0) + 1);
  if (stopped && retries.get(subject) <= 2) make(subject, { do: 'retry' });
  else if (outdated && !release.completedAt) make(subject, { do: 'abort' });
  else if (reason === 'Approval') make(subject, { do: 'approve' });
  else {
    for (const { name } of blockers.filter(
      (blocker) => terminated.delete(blocker.name) || blocker.reason === 'ManualSync',
    )) {
      make(subject, { do: 'syncByHand', app: names.indexOf(name), to: 'release' });
    }
  }
}
