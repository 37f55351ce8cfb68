/** What the rules of a lane read, and where they put their decisions. */
import type { Ledger } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { syncWindowOf } from '../../argocd/sync-windows.ts';
import type { Classifier } from '../application/classify.ts';
import type { StaleComparisons } from '../application/comparison.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import type { TaskResults } from '../application/tasks.ts';
import type { PrerequisiteCheck } from '../prerequisites/check.ts';
import type { Controls } from '../release/controls.ts';
import type { Dependency } from '../release/dependencies.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import type { Member } from '../topology/member.ts';

export interface LaneInput {
  stages: ActiveStage[];
  /** Each stage moves to newer releases by itself. Otherwise all are on one. */
  isPipeline: boolean;
  /** The Applications of those stages, sorted by name. */
  members: Member[];
  ledger: Ledger;
  controls: Controls;
  /** The release may give way to a newer commit that an earlier stage is already in sync with. */
  mayMoveUp: boolean;
  /** The set in `dependsOn` that has yet to pass the release. */
  dependency?: Dependency;
  /** A generator or the template has failed, so there may be more Applications than `members`. */
  generationError?: string;
  staleComparisons: StaleComparisons;
  taskResults: TaskResults;
  /** The Applications for which a write got no answer, and may still land. */
  unconfirmed: ReadonlySet<string>;
  syncWindowOf: (live: Observed) => ReturnType<typeof syncWindowOf>;
  classifier: Classifier;
  /** Absent if the policy has none. */
  prerequisites?: PrerequisiteCheck;
  builder: PlanBuilder;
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

export interface LaneContext extends LaneInput {
  /** By Application. */
  waits: Map<string, Wait>;
  /** The Applications that this plan has given a slot under `maxUpdate`. */
  started: Set<string>;
  /** The missing Applications whose turn has come. */
  creations: Set<string>;
}
