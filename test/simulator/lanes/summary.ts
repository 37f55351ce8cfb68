/** A set with lanes is as badly off as its worst lane, since a parent Application and older clients see only the set. */
import { isGone } from '../api-server.ts';
import { laneByLabels } from '../design.ts';
import type { Simulation } from '../simulation.ts';

const BEST_FIRST = ['Completed', 'Progressing', 'Waiting', 'Halted'];
const isWorse = (phase: string, than: string) => BEST_FIRST.indexOf(phase) > BEST_FIRST.indexOf(than);

/** At a write of the set's status. `heard` are the versions of the LaneRollouts that it may be made from. */
export function judgeSummary({ guarantees }: Simulation, heard, { phase, reason, observedSetGeneration }) {
  if (reason === 'LaneStarting' && phase === 'Progressing') return;
  const isWorseOff = (rollout) => {
    const { observedSetGeneration: generation, phase: own } = rollout.status ?? {};
    return !isGone(rollout) && isWorse(own && generation === observedSetGeneration ? own : 'Progressing', phase);
  };
  const worse = heard.find(({ spec }) => heard.filter((other) => other.spec.lane === spec.lane).every(isWorseOff));
  if (worse) guarantees.fail('G5', `the set is called ${phase}, though lane ${worse.spec.lane} is worse off`);
}

export function problemInSummary({ status, set, lanes, targets, applications, setup, guarantees }: Simulation) {
  if (status.observedSetGeneration !== set.metadata.generation) return 'the status is not of the current set';
  if (!targets) return status.phase === 'Completed' ? 'the status hides that the generator fails' : undefined;
  const members = [...targets, ...applications.map(({ metadata }) => metadata)];
  const needed = new Set(members.map(({ name, labels }) => lanes.laneOf(name, labels)));
  const missing = [...needed].find((name) => !lanes.named(name).status);
  if (missing) return `lane ${missing} has no status`;
  // Under Finish, a lane's release may have an Application that the newest commit lacks.
  const mayLag = setup.gitGenerator && setup.finish && status.phase !== 'Completed';
  const empty = lanes.stored.find(({ lane }) => !needed.has(lane));
  if (empty && !mayLag) return `lane ${empty.lane} stays without an Application`;
  const unlabelled = targets.some(({ labels }) => laneByLabels(labels, status.lanes.by).startsWith('_'));
  const warns = status.warnings.some(({ reason }) => reason === 'MissingLaneLabel');
  if (unlabelled && !warns) return "nothing says that an Application lacks the lanes' label";
  if (status.reason === 'NothingSelected')
    return guarantees.knowledge.view().targets.some(({ step }) => step !== Infinity) && 'a step does select something';

  const phases = lanes.stored.map((lane) => lane.status?.phase);
  const worst = phases.reduce((a, b) => (isWorse(b, a) ? b : a), 'Completed');
  if (status.phase !== worst) return `the set is ${status.phase}, and its worst lane is ${worst}`;
  const miscounted = BEST_FIRST.find(
    (phase) => status.lanes[phase.toLowerCase()] !== phases.filter((one) => one === phase).length,
  );
  if (miscounted) return `the set miscounts its ${miscounted} lanes`;
  const named = lanes.stored.find(({ lane }) => status.message.startsWith(`Lane ${lane}: `))?.status;
  const isTrue = named?.phase === worst && named.reason === status.reason && status.message.includes(named.message);
  return worst === 'Completed' || isTrue ? undefined : `"${status.message}" is not what a worst lane says`;
}
