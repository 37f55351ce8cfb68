import type { ApplicationSet } from '../../api/applicationset.ts';
import type { ApplicationProgress, RolloutStatus } from '../../api/rollout.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { releaseOfStep } from '../../rollout/release/in-flight.ts';
import { shortRevision, timestamp } from '../../rollout/release/release.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import type { Verdict } from '../../rollout/status/verdict.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { StatusDraft } from '../state/list-writer.ts';
import { completedCondition, generationConditions, rolloutConditions, withTransitionTimes } from './conditions.ts';
import type { StatusInput } from './input.ts';

interface RolloutStatusInputs {
  set: ApplicationSet;
  input: StatusInput & { verdict: Verdict };
  state: RolloutState;
  previous: RolloutStatus | undefined;
  now: number;
  isLane: boolean;
}

/** If the reconcile made no plan, the steps are copied from the previous status. */
export function rolloutStatusOf({ set, input, state, previous, now, isLane }: RolloutStatusInputs): StatusDraft {
  const { verdict, progress, warnings } = input;
  const { release, earlierReleases, stages, storedReleases, history, paused, pause, holds, lanes } = state;
  const selectsNothing = verdict.reason === 'NothingSelected';
  const kept = (release ?? lanes) && !selectsNothing ? previous : undefined;
  const { step, steps = [] } = progress ?? kept ?? {};
  const sum = (field: 'passed' | 'total' | 'unhealthy'): number =>
    steps.reduce((total, counts) => total + (counts[field] ?? 0), 0);
  const unselected = input.unselected.map((name) => ({ name, step: UNSELECTED, reason: 'Unselected' as const }));
  const inSteps = selectsNothing ? SortedMap.from<ApplicationProgress>() : progress?.standings();
  const unmoved =
    previous?.phase === verdict.phase &&
    previous.step === step &&
    releaseOfStep(previous, step ?? 1)?.id === releaseOfStep(state, step ?? 1)?.id;
  const conditions = [completedCondition(verdict), ...generationConditions(input), ...rolloutConditions(input)];
  return {
    observedSetGeneration: set.metadata.generation,
    observedGeneration: input.observedGeneration ?? previous?.observedGeneration,
    ...verdict,
    since: unmoved ? previous.since : timestamp(now),
    step,
    progress: `${sum('passed')}/${sum('total')}`,
    unhealthy: sum('unhealthy') || undefined,
    revision: release?.sources[0] ? shortRevision(release.sources[0].revision) : input.revision,
    lanes: lanes && {
      ...lanes,
      worst: progress && verdict.reason === progress.verdict.reason ? lanes.worst : undefined,
    },
    ...{ release, earlierReleases, stages, storedReleases },
    steps,
    blockers: progress?.blockers ?? [],
    degraded: input.degraded,
    warnings,
    policy: input.policy?.name,
    policySteps: input.policySteps,
    paused: paused === true || undefined,
    pause,
    lanePaused: (isLane && (input.observedSpec ? input.observedSpec.paused : previous?.lanePaused)) || undefined,
    holds: holds?.length ? holds : undefined,
    soakEndsAt: progress?.soakEndsAt === undefined ? undefined : timestamp(progress.soakEndsAt),
    heldDeletion: input.heldDeletion,
    setDeleted: set.metadata.deletionTimestamp !== undefined || undefined,
    history,
    conditions: withTransitionTimes(conditions, previous?.conditions, now),
    standings: inSteps ? inSteps.with(SortedMap.byName(unselected)) : kept?.standings,
    ledger: release && state.ledger,
  };
}
