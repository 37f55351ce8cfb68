/** What the controls that are in force mean for an Application or a step. */
import type { Action, Release } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { QueryContext } from '../../lib/sorted-queries.ts';
import { inStep, type Member, type Members } from '../topology/member.ts';
import { releaseOfStep, releasesInFlight } from './in-flight.ts';
import type { PauseAndHolds } from './pause-and-holds.ts';
import { actionsOfAttempt, specHasChanged } from './release.ts';
import { digestOfStep } from './requests.ts';
import type { RolloutState } from './rollout-state.ts';
import { areEnough } from './approvers.ts';
import type { GatesByStep } from '../topology/gates.ts';

export type IsHeld = (member: Pick<Member, 'name' | 'live' | 'target'>) => boolean;

/** A hold names an Application, or a cluster by its name or its server. */
export function holdsOf({ holds = [] }: PauseAndHolds, clusters: Clusters): IsHeld & QueryContext {
  const heldApplications = new Set(holds.map(({ application }) => application));
  const heldClusters = new Set(holds.flatMap(({ cluster }) => cluster ?? []));
  const identity = [JSON.stringify([[...heldApplications], [...heldClusters]]), heldClusters.size > 0 && clusters];
  const isHeld: IsHeld = ({ name, live, target }) => {
    if (heldApplications.has(name)) return true;
    if (heldClusters.size === 0) return false;
    const { destination } = live?.spec ?? target?.spec ?? {};
    const cluster = clusters.resolve(destination);
    const known = 'problem' in cluster ? destination : cluster;
    return heldClusters.has(known?.name ?? '') || heldClusters.has(known?.server ?? '');
  };
  return Object.assign(isHeld, { identity });
}

/** Those whose spec in the set is not the release's. */
export function withChangedSpec(members: Members, ledger: Ledger): Members {
  return members.joined(ledger, ifSpecHasChanged);
}

function ifSpecHasChanged(member: Member, state: AppState | undefined): Member | undefined {
  return specHasChanged(state, member.target) ? member : undefined;
}

export class Controls implements QueryContext {
  readonly identity: readonly unknown[];
  readonly reads: Members[];
  readonly paused: boolean;
  readonly holds: IsHeld & QueryContext;
  /** Someone has approved the release's very revisions, in this attempt or an earlier one. */
  readonly anyApproval: boolean;
  readonly promotions: Action[];
  private readonly skipped = new Set<string | undefined>();
  private readonly approvals: Action[];
  private readonly approved: Set<number | undefined>;
  private readonly approvedEarlier: Set<number | undefined>;
  /** The Applications whose new spec a stopped release holds back. No promotion of that release can have meant the new spec. */
  private readonly edited: Members;

  constructor(state: RolloutState & { release: Release }, members: Members, clusters: Clusters, gates?: GatesByStep) {
    const { release } = state;
    this.paused = state.paused === true;
    this.holds = holdsOf(state, clusters);
    this.approvedEarlier = new Set(release.earlierApprovals?.map(({ step }) => step));
    this.anyApproval =
      this.approvedEarlier.size > 0 || (release.actions?.some(({ action }) => action === 'Approve') ?? false);
    const actions = actionsInForce(state, members).filter((action) => hasSameMembers(action, members));
    this.approvals = actions.filter(({ action }) => action === 'Approve');
    const signed = new Set(this.approvals.map(({ step = 0 }) => step));
    this.approved = new Set(
      [...signed].filter((step) => areEnough(this.approvalsOf(step), gates?.get(step)?.approvers)),
    );
    this.promotions = actions.filter(({ action }) => action === 'Promote');
    this.edited = this.promotions.length > 0 ? withChangedSpec(members, state.ledger) : SortedMap.from();
    for (const { action, application } of actions) {
      if (action === 'Skip') this.skipped.add(application);
      if (action === 'Promote') this.skipped.delete(application);
    }
    const promoted = this.promotions.map(({ application, step }) => application ?? step);
    const inForce = [this.paused, promoted, [...this.skipped], [...this.approved], [...this.approvedEarlier]];
    [this.identity, this.reads] = [[JSON.stringify(inForce), ...this.holds.identity], [this.edited]];
  }

  skips({ name }: Named): boolean {
    return this.skipped.has(name);
  }

  promotes(member: Named): boolean {
    return this.promotions.some((promotion) => concerns(promotion, member)) && !this.edited.has(member.name);
  }

  approvalsOf(step: number): Action[] {
    return this.approvals.filter((approval) => approval.step === step);
  }

  /** Enough of the right people have approved the step. */
  approves(step: number): boolean {
    return this.approved.has(step);
  }

  /** The step was approved for an earlier release, and its manifests have yet to be compared. */
  mayStillBeApproved(step: number): boolean {
    return this.approvedEarlier.has(step) && !this.approves(step);
  }
}

export const isPromoted = (member: Named, controls: Controls): boolean => controls.promotes(member);

/** For a step and its Applications, only the actions of the release that the step is on count. */
function actionsInForce(state: RolloutState, members: Members): Action[] {
  return releasesInFlight(state).flatMap((release) =>
    actionsOfAttempt(release).filter(
      (action) =>
        !state.earlierReleases?.length || releaseOfStep(state, stepConcerned(action, members) ?? 1) === release,
    ),
  );
}

export function stepConcerned({ step, application }: Action, members: Members): number | undefined {
  return application === undefined ? step : members.get(application)?.step;
}

/** An action on a step is void once the step has other Applications than the person saw. */
export function hasSameMembers({ step, members: seen }: Action, members: Members): boolean {
  return seen === undefined || seen === digestOfStep(step, members);
}

type Named = Pick<Member, 'name' | 'step'>;

/** Those that the action names, by their name or their step. */
export function concernedBy<V extends Named>(
  action: Pick<Action, 'application' | 'step'>,
  all: SortedMap<V>,
): SortedMap<V> {
  const { application, step } = action;
  return application === undefined
    ? inStep(all, step)
    : SortedMap.from<V>().with([[application, all.get(application)]]);
}

export function concerns({ application, step }: Pick<Action, 'application' | 'step'>, member: Named): boolean {
  return application === undefined ? step === member.step : application === member.name;
}
