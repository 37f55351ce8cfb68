/** The heart: the set, its policy, its Applications and the time go in; writes, status and the next wake-up come out. */
import type { PolicySpec } from '../api/policy.ts';
import type {
  Action,
  ApplicationProgress,
  PastRelease,
  PinnedSource,
  Release,
  ReleaseCause,
  Request,
  RolloutSpec,
  StepStatus,
  Warning,
} from '../api/rollout.ts';
import { versionOf } from '../applications/version.ts';
import type { Write } from '../applications/writes.ts';
import { reportOf, type Dismissed } from './assess.ts';
import type { Errand } from './errands.ts';
import type { Member } from './member.ts';
import { carriedOver, mustBeStored, noteOperations, type Ledger, type Memory } from './memory.ts';
import { contextOf, movesWithin, type Moves, type Surroundings } from './moves.ts';
import {
  actionOf,
  Orders,
  standingChanges,
  untaken,
  voidIn,
  withActions,
  type ClusterNames,
  type Standing,
} from './orders.ts';
import {
  advanced,
  currentOf,
  HISTORY_LIMIT,
  nextRelease,
  pastRelease,
  revisionsFor,
  stopOf,
  timestamp,
  wantedVersion,
  type Current,
  type Tips,
} from './release.ts';
import { countSteps, progressOf, reasonIn, type Verdict } from './report.ts';
import { callsForRollback, carryOut } from './requests.ts';
import { movesAfter } from './stopped.ts';
import { hasMoved, hintsIn, isConfirmed, specChange, type Hint } from './triggers.ts';
import { warningsAbout } from './warnings.ts';

/** What lasts from one plan to the next, in the ApplicationSetRollout. */
export interface RolloutState extends Standing {
  release?: Release;
  ledger: Ledger;
  history: PastRelease[];
}

export interface PlanInput extends Surroundings {
  state: RolloutState;
  dismissed: Dismissed;
  /** The newest revision of every source, read for this very plan. The members were generated at these. */
  tips?: Tips;
  /** The commits at which the git generators were last read without an error. */
  generatorSources?: PinnedSource[];
  /** A halted rollout should look for a new commit now, though no Application reports one. */
  poll: boolean;
  /** What the last plan halted with, if it did. */
  halt?: string;
  policy?: PolicySpec;
  /** What people ask for. */
  spec?: RolloutSpec;
  clusterNames?: ClusterNames;
  /** A set that depends on this one wants a release that began after this time. */
  awaitedSince?: number;
}

export interface Plan {
  state: RolloutState;
  /** The release has begun or ended, or its membership or orders have changed. That must be stored before any write. */
  storeFirst: boolean;
  dismissed: Dismissed;
  writes: Write[];
  errands: Errand[];
  /** The missing Applications whose turn has come. */
  creations: ReadonlySet<string>;
  verdict: Verdict;
  /** Any new commit would take over, so the repositories are worth polling. */
  polls: boolean;
  step?: number;
  soakEndsAt?: number;
  steps: StepStatus[];
  blockers: ApplicationProgress[];
  warnings: Warning[];
  /** Every selected Application. It is worked out on demand, since few plans are published in full. */
  applications: () => (Required<ApplicationProgress> & { wanted: string })[];
  /** The same without the words, which is cheaper. */
  standings: () => ApplicationProgress[];
  wakeAt: number;
  /** It has more refreshes to ask for than it was allowed. */
  starved: boolean;
}

/** Without `tips`, it gives no plan if a release may have to start: read them, and ask again. */
export function plan(input: PlanInput): Plan | undefined {
  const { state, tips, spec = {}, now } = input;
  if (!state.release) return tips && begin(input, tips, 'Initial', undefined);

  const current = currentOf(state.release);
  const requests = untaken(spec, state.release);
  const promotions = requests.filter(({ action }) => action === 'Promote');
  const change = specChange(input.members, state.ledger, current);
  const awaited = state.release.completedAt && (input.awaitedSince ?? 0) > Date.parse(state.release.startedAt);
  if (change || awaited || promotions.length > 0) {
    if (!tips) return undefined;
    // A source that is read only now may hold what the release's other sources have yet to get.
    const widened = change && [...tips.keys()].some((key) => !current.pinned.has(key));
    const moved = hasMoved(current, tips) && (promotions.length > 0 || widened || !finishes(input));
    const renewed = change === 'changed' || (change && current.pinned.size === 0) || moved;
    if (renewed) return begin(input, tips, change ? 'Spec' : 'Commit', input.halt, promotions);
    if (awaited) return begin(input, tips, 'Dependant', undefined, promotions);
    if (change) return plan({ ...input, state: admitted(input, state.release, tips) });
  }

  const moves = movesOf(current, input);
  const actions = [...standingChanges(state, spec, now), ...requests.map((one) => actionOf(one, state.ledger, now))];
  if (actions.length > 0) return ordering(actions, moves, input);
  const rollback = input.policy?.onFailure === 'Rollback' && callsForRollback(moves);
  if (!rollback) return amidCommits(moves, input);
  const reason = moves.verdict.message.slice(0, 500);
  return ordering([{ action: 'Rollback', at: timestamp(now), by: 'the policy', reason }], moves, input);
}

/** Whether new commits wait for the release in flight. */
export function finishes({ policy, state: { release }, halt }: Pick<PlanInput, 'policy' | 'state' | 'halt'>): boolean {
  return policy?.onNewRelease === 'Finish' && release !== undefined && !release.completedAt && halt === undefined;
}

function movesOf(current: Current, input: PlanInput): Moves {
  const { state, dismissed, clusterNames = () => [] } = input;
  const orders = new Orders(current.release, state, clusterNames);
  const fixed = orders.anyApproval || input.policy?.onNewRelease === 'Finish';
  const context = contextOf({ current, ledger: state.ledger, dismissed, orders, fixed }, input);
  return orders.stop ? movesAfter(orders.stop, context) : movesWithin(context);
}

/** Puts orders on the record, and plans under them. */
function ordering(actions: Action[], moves: Moves, input: PlanInput): Plan | undefined {
  const { paused, holds } = input.spec ?? {};
  let next = { release: moves.current.release, ledger: ledgerAfter(moves, input.state.ledger) };
  for (const action of actions) next = carryOut(action, next, moves);
  const made = plan({ ...input, state: { ...input.state, ...next, paused, holds } });
  return made && { ...made, storeFirst: true };
}

/** Lets a later commit take over, if the repository confirms that there is one which may. */
function amidCommits(moves: Moves, input: PlanInput): Plan | undefined {
  const { tips, dismissed, now } = input;
  const { current, verdict } = moves;
  // A mending commit can lift the halt by itself, as when it makes the manifests render again.
  const lifted = moves.open && input.halt;
  const halt = awaitsAFix(moves) ? verdict.message : lifted;
  const halted = halt !== undefined;
  // Git generators stay at this release's commits until the halt is on record, so the tips would tell nothing yet.
  if (halted && finishes(input)) return { ...conclude(moves, input), wakeAt: now };
  const queued = !halted && (stopOf(current.release) !== undefined || finishes({ ...input, halt: undefined }));
  const hints = hintsIn({ ...moves, halted, queued, dismissed, now });
  if (hints.length === 0 && !(awaitsAFix(moves) && input.poll)) return conclude(moves, input);
  if (!tips) return undefined;

  const confirmed = hints.find((hint) => isConfirmed(hint, current, tips));
  if (halted && hasMoved(current, tips)) return begin(input, tips, 'Commit', halt);
  if (confirmed) return begin(input, tips, confirmed.cause, undefined);
  return plan({ ...input, dismissed: dismissing(dismissed, hints), poll: false });
}

function awaitsAFix({ verdict, open, current }: Moves): boolean {
  return verdict.phase === 'Halted' && (open !== undefined || stopOf(current.release) !== undefined);
}

/** A promotion asks for whatever is newest, so it alone carries over to the release that it starts. */
function begin(input: PlanInput, tips: Tips, cause: ReleaseCause, halt?: string, promotions: Request[] = []): Plan {
  const { state, members, spec = {}, now } = input;
  const id = (state.release?.id ?? state.history[0]?.id ?? 0) + 1;
  const next = nextRelease(state.release, { id, cause, tips, halted: halt !== undefined, now });
  const release = withActions(
    { ...next, voidRequests: voidIn(spec, id) },
    promotions.map((request) => actionOf(request, state.ledger, now)),
  );
  const past = state.release ? [pastRelease(state.release, halt, now)] : [];
  const ledger = handedOver(state, members, tips);
  const begun = { ...state, release, ledger, history: [...past, ...state.history].slice(0, HISTORY_LIMIT) };
  const made = plan({ ...input, state: begun, dismissed: new Map(), poll: false, halt: undefined, awaitedSince: 0 });
  return { ...(made as Plan), storeFirst: true };
}

/** The ledger for the next release. An operation that has ended by now belongs to the last one, and not to that. */
function handedOver({ release, ledger }: RolloutState, members: Member[], tips: Tips): Ledger {
  const last = release && currentOf(release);
  const entries = members.map(({ name, live, target }): [string, Memory] => {
    let memory = ledger.get(name);
    if (last && memory && target) {
      const wanted = versionOf(memory.spec, revisionsFor(target, last.pinned));
      memory = noteOperations(memory, live, { release: last.key, complete: false, wanted });
    }
    const spec = target?.fingerprint ?? memory?.spec ?? '';
    return [name, carriedOver({ ...memory, spec }, target && wantedVersion(target, tips))];
  });
  return new Map(entries);
}

/** Newcomers join the release as it is. */
function admitted({ state, members }: PlanInput, release: Release, tips: Tips): RolloutState {
  const ledger = new Map(state.ledger);
  for (const { name, target } of members) {
    if (!target || ledger.get(name)?.spec) continue;
    ledger.set(name, { spec: target.fingerprint, joined: release.completedAt !== undefined || undefined });
  }
  const { pinned } = currentOf(release);
  const sources = [...pinned, ...[...tips].filter(([key]) => !pinned.has(key))];
  const used = new Set(members.flatMap(({ target }) => target?.sourceKeys ?? []));
  const whole = members.every(({ target }) => target);
  const kept = sources.filter(([key]) => used.has(key) || !whole).map(([, source]) => source);
  return { ...state, ledger, release: { ...release, sources: kept } };
}

function dismissing(dismissed: Dismissed, hints: Hint[]): Dismissed {
  return new Map([...dismissed, ...hints.map(({ from: { member } }) => [member.name, reportOf(member.live)] as const)]);
}

function conclude(moves: Moves, input: PlanInput): Plan {
  const { all, open, current, agenda, verdict, blockers, failedCheck } = moves;
  const done = verdict.phase === 'Completed' && (all.length > 0 || input.generationError === undefined);
  const moving = !stopOf(current.release) && (open !== undefined || done);
  // No spec differs at these commits, or another release would have begun.
  const { generatorSources } = input;
  const decisive = all.some(({ member, memory }) => mustBeStored(input.state.ledger.get(member.name), memory));
  const release = moving ? advanced(current.release, open?.step.number, failedCheck, input.now) : current.release;
  const completes = release.completedAt !== current.release.completedAt;
  return {
    state: {
      ...input.state,
      release: { ...release, generatorSources },
      ledger: ledgerAfter(moves, input.state.ledger),
    },
    storeFirst: input.tips !== undefined || decisive || completes,
    dismissed: input.dismissed,
    writes: [...agenda.writes.values()],
    errands: agenda.errands,
    creations: agenda.creations,
    verdict,
    polls: awaitsAFix(moves),
    step: open?.step.number,
    soakEndsAt: moves.endsAt,
    steps: countSteps(input.steps, moves, input.gates),
    blockers,
    warnings: warningsAbout(moves),
    applications: () => all.map((app) => ({ ...progressOf(app, moves), wanted: app.wanted })),
    standings: () => all.map((app) => ({ name: app.member.name, step: app.member.step, reason: reasonIn(app, moves) })),
    // The commits that waited for the release's end have their turn at once.
    wakeAt: completes ? input.now : agenda.wakeAt,
    starved: agenda.starved,
  };
}

/** The same ledger if nothing in it has changed. */
function ledgerAfter({ all }: Moves, ledger: Ledger): Ledger {
  const same = all.length === ledger.size && all.every(({ member, memory }) => ledger.get(member.name) === memory);
  return same ? ledger : new Map(all.map(({ member, memory }) => [member.name, memory]));
}
