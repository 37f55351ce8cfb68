/** What the rules of a lane read, and where they put their decisions. */
import type { Ledger } from '../../api/stored/app-state.ts';
import { digest } from '../../lib/digest.ts';
import type { QueryContext } from '../../lib/sorted-queries.ts';
import type { StaleComparisons } from '../application/comparison.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import type { PrerequisiteCheck } from '../prerequisites/check.ts';
import type { Controls } from '../release/controls.ts';
import type { Dependency } from '../release/dependencies.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { digestOfRevisions, returnOf } from '../release/release.ts';
import type { Members } from '../topology/member.ts';

export interface LaneInput {
  stages: ActiveStage[];
  /** Each stage moves to newer releases by itself. Otherwise all are on one. */
  isPipeline: boolean;
  /** The Applications of those stages. */
  members: Members;
  ledger: Ledger;
  controls: Controls;
  /** The release may give way to a newer commit that an earlier stage is already in sync with. */
  mayMoveUp: boolean;
  /** The last release that ended was rolled back. It is read only when a step's waves are made. */
  followsRollback: boolean;
  /** The set in `dependsOn` that has yet to pass the release. */
  dependency?: Dependency;
  /** A generator or the template has failed, so there may be more Applications than `members`. */
  generationError?: string;
  staleComparisons: StaleComparisons;
  /** The Applications for which a write got no answer, and may still land. */
  unconfirmed: ReadonlySet<string>;
  /** Absent if the policy has none. */
  prerequisites?: PrerequisiteCheck;
  builder: PlanBuilder;
}

export type Lane = LaneInput & QueryContext;

/**
 * A rule's answer for an Application is reused until that Application changes, or anything that is listed here. So a rule that
 * takes one Application may read nothing else of the lane, unless it does so through the builder.
 */
export function asQueryContext(input: LaneInput): Lane {
  const { controls, builder, staleComparisons, prerequisites } = input;
  const stages = input.stages.map(({ release, gates, undoesFrom, returnsTo }) => {
    const { key, mode, complete, revisions, stored } = release;
    const ofRelease = [key, mode, complete, digestOfRevisions(revisions), release.undoesFrom, stored.cause];
    return [...ofRelease, returnOf(stored), gates, undoesFrom, returnsTo && (returnsTo.snapshot?.id ?? '')];
  });
  return {
    ...input,
    identity: [digest(JSON.stringify([stages, prerequisites?.rules])), ...controls.identity, ...builder.identity],
    reads: [staleComparisons, ...controls.reads],
    validity: builder,
  };
}

/** Why an Application whose turn has come is not given the release. */
export type Wait =
  | { on: 'pause' }
  | { on: 'dependency'; why: string }
  | { on: 'approval' }
  | { on: 'prerequisite'; why: string; failed?: true; change?: string }
  /** Its step has `maxUpdate: 0`, so a person must sync it. */
  | { on: 'person' }
  /** With `brokenFirst`, it waits for the broken Applications of its stage to pass, whether or not a slot is free. */
  | { on: 'maxUpdate'; brokenFirst: boolean }
  | { on: 'syncWindow'; why: string; opensAt?: number }
  /** What happens next depends on its manifests. */
  | { on: 'rendering' }
  /** Argo CD has not answered a refresh in time. */
  | { on: 'comparison' };
