/**
 * Whether each request takes effect once, at the controller's first chance, or never. The rules are written apart from the
 * controller's. Only actions that have been through these checks may excuse anything in the other judges.
 */
import type { Target } from './design.ts';
import type { View } from './knowledge.ts';
import type { Simulation } from './simulation.ts';

/** A request, with what its author was looking at. */
export interface SentRequest {
  action: string;
  release: number;
  attempt?: number;
  step?: number;
  application?: string;
  /** For a Rollback: the release to return to. */
  to?: number;
  /** For a Promote that names its revisions: each by its branch. */
  named?: Map<string, string>;
  /** The commits that existed when it was made. */
  commits: string[];
  /** No two are the same, and the controller copies it to the release's actions. */
  reason: string;
  /** The API server's version, and the rollout's generation, once it was made. */
  version: number;
  generation: number;
  shown: { sources: { targetRevision: string; revision: string }[]; targets?: Target[]; reason: string };
  /** The release that has it among its actions. */
  takenIn?: number;
  /** The controller has seen the request, and has not taken it. */
  void?: boolean;
}

const GOING = ['inFlight', 'catchingUp'];
const STOPPED = ['aborted', 'rollingBack', 'rolledBack'];
const APPLIES_IN = {
  Approve: GOING,
  Promote: [...GOING, 'completed', ...STOPPED],
  Skip: [...GOING, 'rollingBack'],
  Retry: [...GOING, 'completed', ...STOPPED],
  RetryRollback: ['rollingBack'],
  Redeploy: STOPPED,
  Abort: ['inFlight', 'rollingBack'],
  Rollback: [...GOING, 'completed', 'aborted'],
};

const isStop = (entry) => entry?.action === 'Abort' || entry?.action === 'Rollback';

/** The current attempt: its number, its entries, and the Abort or Rollback that began it. */
export function attemptIn(actions) {
  let [number, start] = [1, -1];
  actions.forEach((entry, index) => {
    const resumes = ['Retry', 'Redeploy'].includes(entry.action) && isStop(actions[start]);
    if (isStop(entry) || resumes) [number, start] = [number + 1, index];
  });
  return {
    number,
    // A `rollback --to` withdraws the promotions that would undo it.
    currentActions: actions.slice(start + 1).filter(({ action, withdrawn }) => !(withdrawn && action === 'Promote')),
    stop: isStop(actions[start]) ? actions[start] : undefined,
  };
}

/** The states that a release may be in. Which of two it is depends on Applications that may move at any moment. */
function statesOf(earlier, { release }) {
  const { stop } = attemptIn(earlier);
  if (stop) return stop.action === 'Abort' ? ['aborted'] : ['rollingBack', 'rolledBack'];
  const reopened = earlier.slice(release.actions?.length ?? 0).some(({ action }) => action === 'Rollback');
  return release.completedAt && !reopened ? ['catchingUp', 'completed'] : ['inFlight'];
}

export class Requests {
  readonly asked: SentRequest[] = [];

  constructor(private readonly simulation: Simulation) {}

  /** The requests that have had an effect, or still may. */
  get live() {
    return this.asked.filter((one) => !one.void);
  }

  /** The request that an action answers. */
  requestOf(entry) {
    return this.asked.find(({ reason }) => reason === entry.reason);
  }

  /** Whether the action does what the request asks for. */
  answers({ action, step, application, to }, asked: SentRequest | undefined) {
    const same = [action, action === 'RetryRollback' && 'Retry'].includes(asked?.action);
    return same && asked.step === step && asked.application === application && asked.to === to;
  }

  /** A request that the controller has heard of must be taken or void before any further spec or sync. */
  judgeRequestsSettled(name: string, view: View, status = this.simulation.status) {
    for (const asked of view.controls.requests?.map((request) => this.requestOf(request)) ?? []) {
      if (!asked || asked.takenIn || asked.void || asked.release !== view.release?.id) continue;
      asked.void = true;
      if (this.mayBeVoid(asked, view.actions, view, [status])) continue;
      this.fail('G7', `${name} is given something before a ${asked.action} is taken`);
    }
  }

  /** People take `observedGeneration` for the answer: a request that is not among the actions by then has had no effect. */
  judgeStatus(view: View, before, after) {
    if (!before?.release || !after.release) return;
    const renewed = before.release.id !== after.release.id;
    const ended = renewed ? after.history.filter(({ id }) => id >= before.release.id).reverse() : [];
    for (const release of [...ended, after.release]) this.judgeActions(release, view, before);

    for (const asked of this.live) {
      if (asked.takenIn || asked.generation > (after.observedGeneration ?? 1)) continue;
      asked.void = true;
      if (renewed || asked.release !== after.release.id) continue;
      const known = before.release.actions?.length ?? 0;
      const precedes = (entry, index) => index < known || this.requestOf(entry)?.version < asked.version;
      if (this.mayBeVoid(asked, after.release.actions?.filter(precedes) ?? [], view, [before, after])) continue;
      this.fail('request', `a ${asked.action} that applies has no effect`);
    }
  }

  private judgeActions({ id, sources, actions = [] }, view: View, before) {
    actions.forEach((entry, index) => {
      if (!(entry.action in APPLIES_IN) || entry.by === 'the policy') return;
      const asked = this.requestOf(entry);
      if (entry.givenFor) return this.judgeEarlierApproval(entry, asked);
      const carried = ['Promote', 'Retry', 'Redeploy'].includes(entry.action) && asked?.release === id - 1;
      const meant = asked?.release === id || carried;
      if (!meant || !this.answers(entry, asked)) {
        return this.fail('G1', `release ${id} records a ${entry.action} that nobody asked of it`);
      }
      const repeated = actions.findIndex(({ reason }) => reason === entry.reason) < index;
      if (repeated || (asked.takenIn ?? id) !== id) this.fail('request', `a ${asked.action} takes effect twice`);
      if (asked.takenIn) return;
      asked.takenIn = id;
      if (carried && entry.action === 'Promote') this.judgeCarried(asked, sources);
      this.judgeTaken(asked, entry, carried ? (before.release.actions ?? []) : actions.slice(0, index), view, before);
    });
  }

  /** An approval may count for a later release, unless a release was stopped in between. `gates.ts` judges the manifests. */
  private judgeEarlierApproval({ action, step, givenFor }, asked: SentRequest | undefined) {
    if (action !== 'Approve' || asked?.action !== action || asked.step !== step || asked.takenIn !== givenFor) {
      return this.fail('approval', 'an approval that nobody gave is carried over');
    }
    const { release } = this.simulation.status;
    const stops = this.live.filter((one) => isStop(one) && one.takenIn < release.id && one.version > asked.version);
    if (stops.length > 0 && release.actions?.some((entry) => entry.givenFor && entry.reason === asked.reason))
      this.fail('approval', `an approval outlasts a ${stops[0].action}`);
  }

  /** A promotion that was made while no controller ran must not take a commit that was pushed after it. */
  private judgeCarried({ named, version, commits, application, step }: SentRequest, sources) {
    if (named || version > this.simulation.process.startedAt) return;
    const { targets = [] } = this.simulation.guarantees.knowledge.view();
    const branches = targets.flatMap((one) => (one.name === application || one.step === step ? one.branches : []));
    const later = sources.find(
      ({ targetRevision, revision }) => branches.includes(targetRevision) && !commits.includes(revision),
    );
    if (later) this.fail('request', 'a Promote that waited for the controller takes a commit from after it');
  }

  /** `earlier` are the actions that came before the request. */
  private judgeTaken(asked: SentRequest, entry, earlier, view: View, before) {
    const { action, attempt, application, shown } = asked;
    const { number, stop } = attemptIn(earlier);
    const states = statesOf(earlier, before);
    if (asked.void) this.fail('request', `an old ${action}, which had no effect, now takes effect`);
    if ((attempt ?? number) !== number) this.fail('request', `a ${action} for attempt ${attempt} acts on ${number}`);
    if (asked.to) return this.simulation.guarantees.returns.judgeTaken(asked, view);
    if (!states.some((state) => APPLIES_IN[entry.action].includes(state))) {
      this.fail('request', `a ${entry.action} takes effect, though the release is ${states.join(' or ')}`);
    }
    if (action === 'Promote' && application && isHeld(application, view)) {
      this.fail('request', `${application} is promoted while it is held`);
    }
    const finished = [shown.reason, before.reason].includes('RolledBack');
    if (entry.action === 'Retry' && stop?.action === 'Rollback' && !finished) {
      this.fail('request', 'a Retry ends a rollback that nobody has seen finished');
    }
  }

  /** Whether the rules let the request be void, after the `earlier` actions and under any of these statuses. */
  private mayBeVoid(asked: SentRequest, earlier, view: View, statuses) {
    const { action, attempt, step, application } = asked;
    if (attempt !== undefined && attempt !== attemptIn(earlier).number) return true;
    if (asked.to) return !statuses.every((status) => this.simulation.guarantees.returns.isOffered(asked, status));
    if (statesOf(earlier, statuses[0]).some((state) => !APPLIES_IN[action].includes(state))) return true;
    if (action === 'Promote' && isHeld(application, view)) return true;
    // During a stop, a promotion must not send what is held back unless it names that, and never sends a new spec.
    const { stop } = attemptIn(earlier);
    const heldBack = statuses.some(({ release }) => release.heldBack);
    const edited = view.targets?.some(
      (one) =>
        (one.name === application || one.step === step) &&
        this.simulation.guarantees.stops.inRelease(one).spec !== one.spec,
    );
    if (action === 'Promote' && stop && (asked.named ? edited : heldBack)) return true;
    // A release gains and loses sources as Applications join and leave it.
    if (statuses.some(({ release }) => this.namesOthers(asked, { ...view, release }))) return true;
    const { setup, guarantees } = this.simulation;
    // A promotion may be void during a Git outage. If it waited, it would send whatever is newest when Git is back.
    if (action === 'Promote' && guarantees.knowledge.gitBackAt >= asked.version) return true;
    // So may one that names no revision and has waited for the controller, once Git or the set has moved on from the release.
    if (action === 'Promote' && !asked.named && guarantees.knowledge.backAt >= asked.version && this.hasMovedOn(view))
      return true;
    if (step === undefined) return false;
    if (step > setup.steps.length) return true;
    const empty = statuses.some(({ steps }) => !steps[step - 1]?.total);
    // Under Finish, the status may still show Applications that the newest commit, which the promotion is for, has dropped.
    const asksForNewest = view.release.sources.some((one) => asked.named?.get(one.targetRevision) !== one.revision);
    const isEmptyAtNewest = setup.finish && this.simulation.targets?.every((one) => one.step !== step);
    if (action === 'Promote') return empty || (asksForNewest && setup.gitGenerator && isEmptyAtNewest);
    const gated = setup.steps[step - 1].approval || view.design.maxUpdates[step - 1] === 0;
    // An abort or a rollback ends an approval anyway, and its status no longer shows which step was open.
    const isPast = ({ release, step: open }) => open > step || attemptIn(release.actions ?? []).stop;
    return empty || !gated || statuses.some(isPast);
  }

  private hasMovedOn({ release, set }: View) {
    const { knowledge, gates } = this.simulation.guarantees;
    if (set.metadata.generation !== gates.began.generation) return true;
    const reading = knowledge.readings.at(-1);
    const pinned = new Map(release.sources.map(({ targetRevision, revision }) => [targetRevision, revision]));
    return [...reading.keys()].some((branch) => knowledge.revisionIn(reading, branch) !== pinned.get(branch));
  }

  /** The promotion names neither the release's revisions, nor those that the controller has just found to be the newest. */
  private namesOthers({ named }: SentRequest, { release, targets }: View) {
    if (!named) return false;
    const { knowledge } = this.simulation.guarantees;
    const own = release.sources.every(({ targetRevision, revision }) => named.get(targetRevision) === revision);
    const newest = [...named].every(([branch, one]) => knowledge.revisionIn(knowledge.readings.at(-1), branch) === one);
    // While the generator fails, no release can begin at a newer commit.
    return release.sources.length !== named.size || !(own || (newest && targets));
  }

  private fail(guarantee: string, message: string) {
    this.simulation.guarantees.fail(guarantee, message);
  }
}

export function isHeld(name: string | undefined, { controls }: Pick<View, 'controls'>) {
  return controls.holds?.some(({ application }) => application === name);
}
