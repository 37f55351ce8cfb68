/**
 * What a change does to the manifests of one step, as it is printed as JSON and stored in a RolloutDiff. `diff-schema.ts`
 * defines the fields. Some may be added, and none is renamed or removed. All of a diff's text comes from users.
 */
import type { Static } from 'typebox';
import type * as schema from './diff-schema.ts';
import type { KubeObject, Resource } from './kubernetes.ts';

export const DIFFS: Resource = {
  group: 'rollingsync.dev',
  version: 'v1alpha1',
  plural: 'rolloutdiffs',
  kind: 'RolloutDiff',
};

/** On a RolloutDiff: the uid of its ApplicationSetRollout. A name may be too long for a label. */
export const ROLLOUT_UID_LABEL = 'rollingsync.dev/rollout-uid';

/** The limit on one step's diff, as JSON. */
export const DIFF_LIMIT_BYTES = 256 * 1024;

/** A step's diffs are kept for so many releases, the current one included. */
export const KEPT_RELEASES = 5;

export type ResourceChange = Static<typeof schema.RESOURCE_CHANGE>;
export type ResourceDiff = Static<typeof schema.RESOURCE_DIFF>;
export type Applications = Static<typeof schema.APPLICATIONS>;
export type DiffGroup = Static<typeof schema.GROUP>;
export type Highlight = Static<typeof schema.HIGHLIGHT>;
export type RenderFailure = Static<typeof schema.FAILURE>;
export type StepCounts = Static<typeof schema.COUNTS>;
export type StepDiff = Static<typeof schema.STEP_DIFF>;
export type DiffSubject = Static<typeof schema.SUBJECT>;
export type Action = ResourceChange['action'];
export type Side = RenderFailure['side'];

export interface RolloutDiff extends KubeObject {
  spec: DiffSubject;
  diff: StepDiff;
}

/** Whether a step's diff is stored, by what `describeGates` has written into the status. */
export function storesDiff(described: string[] = []): boolean {
  return described.includes('diff') || (described.includes('approval') && !described.includes('no diff'));
}
