/** The policy's `onNewRelease`: when a stage moves to a newer release. */
import type { PolicySpec } from '../../api/policy.ts';
import type { PinnedSource, Release, RolloutSpec } from '../../api/rollout.ts';
import type { Stage } from '../topology/stages.ts';
import { activeReleaseOf, stopOf, type ActiveRelease } from './release.ts';
import { asksForNewer, pendingRequests } from './requests.ts';

/** A stage, with the release that it is on. Its Applications are judged against that release and no other. */
export interface ActiveStage extends Stage {
  release: ActiveRelease;
}

export interface NewReleaseRule {
  /** Whether the first stage may take a new commit. A change to the set itself never waits, since the old specs are gone. */
  firstStageIsFree(lane: { complete: boolean; halted: boolean }): boolean;
  /** Whether a release in flight may give way to a newer commit that an earlier stage is already in sync with. */
  mayMoveUp: boolean;
}

const RULES = {
  Supersede: { firstStageIsFree: () => true, mayMoveUp: true },
  Finish: { firstStageIsFree: ({ complete, halted }) => complete || halted, mayMoveUp: false },
  Pipeline: { firstStageIsFree: ({ complete, halted }) => complete || halted, mayMoveUp: false },
} satisfies Record<NonNullable<PolicySpec['onNewRelease']>, NewReleaseRule>;

export function newReleaseRuleOf(policy: PolicySpec | undefined): NewReleaseRule {
  return RULES[policy?.onNewRelease ?? 'Supersede'];
}

/** Whether new commits wait for the release, as it is stored. */
export function commitsWaitFor(release: Release, policy: PolicySpec | undefined): boolean {
  return !newReleaseRuleOf(policy).firstStageIsFree({
    complete: release.completedAt !== undefined,
    halted: release.halt !== undefined,
  });
}

/** While commits wait, the git generators stay at the release's commits too, unless a promotion asks for something newer. A stopped release holds new specs back by itself. */
export function frozenGeneratorSources(
  release: Release | undefined,
  policy: PolicySpec | undefined,
  spec: RolloutSpec,
): PinnedSource[] | undefined {
  if (!release || stopOf(release) || !commitsWaitFor(release, policy)) return undefined;
  const promoting = pendingRequests(spec, release).some((request) => asksForNewer(request, activeReleaseOf(release)));
  return promoting ? undefined : release.generatorSources;
}

/**
 * Under both rules, the later stages give up an older release at the moment that the first stage takes a new one: `Supersede`
 * stops them, and under `Finish` they are done or halted by then. So one stored release serves all stages.
 */
export function assignReleases(stages: Stage[], newest: ActiveRelease): ActiveStage[] {
  return stages.map((stage) => ({ ...stage, release: newest }));
}
