/** The view of a set, as a pure function of what the cluster holds. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import {
  takenGenerationOf,
  takesNoControls,
  type ApplicationSetRollout,
  type RolloutSpec,
  type RolloutStatus,
  type StepStatus,
} from '../../api/rollout.ts';
import { reconcileErrorOf } from '../../api/set-report.ts';
import { changedStatus } from '../../api/stored/lists.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { maxUpdateOf, stepsOf, stepWarnings, withPolicySteps } from '../../rollout/topology/steps.ts';
import { specInForce } from '../lookup/lanes.ts';
import { isOfEarlierSet } from '../lookup/ownership.ts';
import { lacksStandings, membersOfStep } from '../lookup/standings.ts';
import { inOrder } from './application.ts';
import { remainingApplications } from './deleted.ts';
import type { ApplicationView, SetView } from './model.ts';
import { releaseViewsOf } from './release.ts';
import { rolloutApplications } from './rollout-applications.ts';
import { stepViews } from './steps.ts';
import { stockApplications, stockSummary } from './stock.ts';
import { suggestionsFor } from './suggestions.ts';

export interface SetState {
  set: ApplicationSet;
  rollout?: ApplicationSetRollout;
  /** The Applications that the set owns. */
  children: Observed[];
  /** `children` has only some of them. */
  isPartial?: boolean;
  /** What the reader could not see. */
  gaps?: SetView['warnings'];
}

export function viewOf({ set: stored, rollout, children, isPartial, gaps = [] }: SetState): SetView {
  const set = withPolicySteps(stored, rollout?.status?.policySteps);
  const { name, namespace = '', uid = '', deletionTimestamp } = set.metadata;
  const strategy = stepsOf(set.spec).length > 0 ? 'RollingSync' : 'AllAtOnce';
  const setDeleted = deletionTimestamp === undefined ? undefined : true;
  const body = bodyOf(set, rollout && !isOfEarlierSet(rollout, set) ? rollout : undefined, { children, isPartial });
  return {
    name,
    namespace,
    uid,
    setDeleted,
    strategy,
    ...body,
    ...failureOf(set, body),
    warnings: [...body.warnings, ...gaps],
  };
}

type Live = Pick<SetState, 'children' | 'isPartial'>;
export type Body = Omit<SetView, 'name' | 'namespace' | 'uid' | 'setDeleted' | 'strategy'>;

function bodyOf(set: ApplicationSet, rollout: ApplicationSetRollout | undefined, live: Live): Body {
  const { children } = live;
  const status = rollout?.status;
  if (!status) return fromSet(set, children);
  const { reason, message } = status;
  if (reason === 'ProgressiveSyncsDisabled') return { ...fromSet(set, children), reason, message };
  if (set.metadata.deletionTimestamp !== undefined) return fromDeletedSet(set, rollout, status, children);
  return stepsOf(set.spec).length > 0 ? fromRollout(set, rollout, status, live) : fromSet(set, children);
}

/** While reconciles fail, the rollout may be missing or out of date, and no control would be carried out. */
function failureOf(set: ApplicationSet, { reason, since }: Body): Partial<Body> | undefined {
  const message = reconcileErrorOf(set);
  if (message === undefined) return undefined;
  return {
    ...{ phase: 'Halted', reason: 'ReconcileFailed', message },
    since: reason === 'ReconcileFailed' ? since : undefined,
    soakEndsAt: undefined,
    suggestions: [],
  };
}

function fromDeletedSet(
  set: ApplicationSet,
  rollout: ApplicationSetRollout,
  status: RolloutStatus,
  children: Observed[],
): Body {
  const noticed = status.setDeleted === true || status.reason === 'Deleting';
  const body = fromRollout(set, rollout, changedStatus(status, { setDeleted: true }), { children: [] });
  const unnoticed = {
    phase: 'Unknown',
    reason: 'SetDeleted',
    since: undefined,
    upToDate: false,
    message: 'The ApplicationSet has been deleted, and the controller has yet to report on that.',
  } as const;
  const applications = inOrder(remainingApplications(status, children));
  const standing = applications.flatMap(({ name, reason }) => (reason === 'Deleting' ? [] : name));
  return {
    ...body,
    ...(!noticed && unnoticed),
    ...{ step: undefined, soakEndsAt: undefined, steps: [], passed: 0, total: 0 },
    unhealthy: countUnhealthy(applications),
    heldDeletion: status.heldDeletion && { ...status.heldDeletion, applications: standing },
    applications,
  };
}

/** For a LaneRollout, `inLane` has the lane's name and the spec of the set's ApplicationSetRollout. */
export function fromRollout(
  set: ApplicationSet,
  { metadata, spec = {} }: ApplicationSetRollout,
  status: RolloutStatus,
  { children, isPartial }: Live,
  inLane?: { lane: string; setSpec: RolloutSpec },
): Body {
  const { lane, setSpec } = inLane ?? {};
  const { phase, reason, message, since, step, policy, soakEndsAt, heldDeletion } = status;
  const releases = releaseViewsOf({ spec: specInForce(spec, setSpec), status });
  const observedGeneration = takenGenerationOf({ metadata, status });
  const taken = observedGeneration >= (metadata.generation ?? 1);
  const recreated = status.setDeleted && set.metadata.deletionTimestamp === undefined;
  const hasReadSet = !recreated && (status.observedSetGeneration ?? 0) >= (set.metadata.generation ?? 0);
  const applications = inOrder(rolloutApplications(set, status, children));
  const live = children.length > 0 && !isPartial;
  const membersOf = lacksStandings(status) ? undefined : (number: number): string => membersOfStep(status, number);
  const steps = stepViews(stepsOf(set.spec), { ...status, applications, live, membersOf });
  const held = applications.flatMap(({ name, reason: why }) => (why === 'DeletionHeld' ? name : []));
  return {
    reportedBy: 'ApplicationSetRollout',
    upToDate: taken && hasReadSet,
    controlsBlocked: (!taken && hasReadSet && takesNoControls(status)) || undefined,
    observedGeneration,
    ...{ phase, reason, message, since },
    suggestions: suggestionsFor(
      { name: set.metadata.name, namespace: set.metadata.namespace ?? '', lane },
      { spec, status, setSpec },
      { ...releases, steps, applications },
    ),
    allowedRequests: releases.release?.allowedRequests ?? [],
    step,
    ...sums(steps),
    unhealthy: live ? countUnhealthy(applications) : (status.unhealthy ?? 0),
    policy,
    paused: status.paused ?? false,
    pause: status.pause,
    holds: status.holds ?? [],
    soakEndsAt,
    heldDeletion: heldDeletion && { ...heldDeletion, applications: held },
    release: releases.release,
    earlierReleases: releases.earlierReleases,
    steps,
    applications,
    blockers: status.blockers.map(({ name }) => name),
    warnings: status.warnings,
    history: releases.history,
    storedReleases: releases.storedReleases,
  };
}

function fromSet(set: ApplicationSet, children: Observed[]): Body {
  const steps = stepsOf(set.spec);
  const applications = inOrder(stockApplications(set, steps, children));
  const summary = stockSummary(set, steps, applications);
  const counts = steps.map((step) => {
    const tally = count(applications.filter((application) => application.step === step.number));
    return { step: step.number, ...tally, maxUpdate: maxUpdateOf(step, tally.total) };
  });
  const labelled = children.map(({ name, metadata: { labels } }) => ({ name, labels }));
  return {
    reportedBy: 'ApplicationSet',
    upToDate: true,
    ...summary,
    suggestions: [],
    allowedRequests: [],
    ...sums(steps.length > 0 ? counts : [count(applications)]),
    unhealthy: countUnhealthy(applications),
    paused: false,
    holds: [],
    steps: stepViews(steps, { step: summary.step, steps: counts, applications, live: true }),
    applications,
    warnings: steps.length > 0 ? stepWarnings(steps, labelled) : [],
    history: [],
  };
}

function count(applications: ApplicationView[]): Omit<StepStatus, 'step' | 'maxUpdate'> {
  const having = (wanted: string): number => applications.filter(({ state }) => state === wanted).length;
  return {
    total: applications.length,
    passed: having('Passed'),
    updating: having('Updating'),
    failed: having('Failed'),
  };
}

function countUnhealthy(applications: ApplicationView[]): number {
  return applications.filter(({ problem }) => problem).length;
}

function sums(counts: Pick<StepStatus, 'passed' | 'total'>[]): Pick<SetView, 'passed' | 'total'> {
  const sum = (field: 'passed' | 'total'): number => counts.reduce((total, step) => total + step[field], 0);
  return { passed: sum('passed'), total: sum('total') };
}
