/** What the controls that are in force mean for an Application or a step. */
import type { Action, Release } from '../../api/rollout.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import type { Member } from '../topology/member.ts';
import type { PauseAndHolds } from './pause-and-holds.ts';
import { actionsOfAttempt } from './release.ts';
import { digestOfStep } from './requests.ts';

export type IsHeld = (member: Pick<Member, 'name' | 'live' | 'target'>) => boolean;

/** A hold names an Application, or a cluster by its name or its server. */
export function holdsOf({ holds = [] }: PauseAndHolds, clusters: Clusters): IsHeld {
  const heldApplications = new Set(holds.map(({ application }) => application));
  const heldClusters = new Set(holds.flatMap(({ cluster }) => cluster ?? []));
  return ({ name, live, target }) => {
    if (heldApplications.has(name)) return true;
    if (heldClusters.size === 0) return false;
    const { destination } = live?.spec ?? target?.spec ?? {};
    const cluster = clusters.resolve(destination);
    const known = 'problem' in cluster ? destination : cluster;
    return heldClusters.has(known?.name ?? '') || heldClusters.has(known?.server ?? '');
  };
}

export class Controls {
  readonly paused: boolean;
  readonly holds: IsHeld;
  /** Someone has approved the release's very revisions, in this attempt or an earlier one. */
  readonly anyApproval: boolean;
  readonly promotions: Action[];
  private readonly skipped = new Set<string | undefined>();
  private readonly approved: Set<number | undefined>;

  constructor(release: Release, pauseAndHolds: PauseAndHolds, members: Member[], clusters: Clusters) {
    this.paused = pauseAndHolds.paused === true;
    this.holds = holdsOf(pauseAndHolds, clusters);
    this.anyApproval = release.actions?.some(({ action }) => action === 'Approve') ?? false;
    // An action on a step is void once the step has other Applications than the person saw.
    const actions = actionsOfAttempt(release).filter(
      (one) => one.members === undefined || one.members === digestOfStep(one.step, members),
    );
    this.approved = new Set(actions.filter(({ action }) => action === 'Approve').map(({ step }) => step));
    this.promotions = actions.filter(({ action }) => action === 'Promote');
    for (const { action, application } of actions) {
      if (action === 'Skip') this.skipped.add(application);
      if (action === 'Promote') this.skipped.delete(application);
    }
  }

  skips({ name }: Named): boolean {
    return this.skipped.has(name);
  }

  promotes(member: Named): boolean {
    return this.promotions.some((promotion) => concerns(promotion, member));
  }

  approves(step: number): boolean {
    return this.approved.has(step);
  }
}

type Named = Pick<Member, 'name' | 'step'>;

export function concerns({ application, step }: Pick<Action, 'application' | 'step'>, member: Named): boolean {
  return application === undefined ? step === member.step : application === member.name;
}
