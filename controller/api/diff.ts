/**
 * What a change does to the manifests of one step, as it is printed as JSON and stored. Fields may be added, and none is
 * renamed or removed. It holds no value of a Secret. All of its text comes from users.
 */
import type { ResourceRef } from './application.ts';

/** The limit on one step's diff, as JSON. */
export const DIFF_LIMIT_BYTES = 256 * 1024;

export type Side = 'before' | 'after';

/**
 * - `pruned`: it is no longer in the manifests.
 * - `recreated`: the change takes deleting the resource and creating it again, as far as the manifests tell.
 */
export type Action = 'added' | 'changed' | 'pruned' | 'recreated';

export interface ResourceChange extends ResourceRef {
  action: Action;
  hook?: true;
  /** Why it is recreated, or why Argo CD will not prune it. */
  note?: string;
}

export interface ResourceDiff extends ResourceChange {
  /** A unified diff of its YAML. Each line starts with `@@`, `+`, `-` or a space. */
  lines: string[];
  /** Present if no earlier step has had some of this change: the indexes of those `lines`. A cut may leave it empty. */
  untried?: number[];
  omittedLines?: number;
}

/** Some Applications. A cut shortens the list, but leaves the count. */
export interface Applications {
  count: number;
  applications: string[];
}

/** Applications whose changed lines are the same, apart from their own names. The text is that of the first. */
export interface DiffGroup extends Applications {
  /** Present if the Applications themselves are created or deleted. */
  fate?: 'created' | 'deleted';
  resources: ResourceDiff[];
  omittedResources?: number;
}

/** A change that deserves attention. The resource is named as in the first Application. */
export interface Highlight extends ResourceChange, Applications {
  /** In a changed resource, the first few fields that no earlier step has had. */
  fields?: string[];
}

export interface RenderFailure extends Applications {
  side: Side;
  cause: string;
}

export interface StepCounts {
  /** `changed` includes those that are created or deleted. */
  applications: Record<'total' | 'changed' | 'created' | 'deleted' | 'failed', number>;
  /** Over all Applications. A hook that is removed counts as changed, since nothing is pruned for it. */
  resources: Record<Action | 'untried', number>;
}

export interface StepDiff {
  /** Absent for the Applications that are in no step. */
  step?: number;
  /** They are never cut. */
  counts: StepCounts;
  prunedOrRecreated: Highlight[];
  /** What reaches this step without any earlier step having had it. Empty in the first step that has Applications. */
  untried: Highlight[];
  failures: RenderFailure[];
  groups: DiffGroup[];
  /** Something was left out or shortened, to keep within a limit. */
  cut?: true;
}
