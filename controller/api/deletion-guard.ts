/**
 * What is stored so that a set's Applications survive the set's deletion, and the controller can delete them in order.
 * `reconcile/deletion/guard.ts` explains how the parts work together.
 */
import { isObject, parseJson } from '../lib/json.ts';
import { APPLICATION_SETS, type ApplicationSet, type ApplicationSetSpec } from './applicationset.ts';
import { apiVersionOf, type ObjectMeta, type OwnerReference, type Resource } from './kubernetes.ts';
import { POLICY_ANNOTATION, type Prerequisite } from './policy.ts';
import { ROLLOUTS, type ApplicationSetRollout } from './rollout.ts';
import { fields } from './schema.ts';

export const DELETION_MARKERS: Resource = { ...ROLLOUTS, plural: 'deletionmarkers', kind: 'DeletionMarker' };

export const DELETION_MARKER_SCHEMA = fields(
  "A DeletionMarker is an empty object that tells the controller how an ApplicationSet was deleted. The ApplicationSet owns the marker, which is named after the ApplicationSet's uid. If the marker remains after the ApplicationSet is gone, the deletion used --cascade=orphan, and the controller keeps the Applications. Do not delete a marker yourself.",
  {},
);

/** On an ApplicationSetRollout: a `GuardedSet`, as JSON. */
export const GUARDED_SET_ANNOTATION = 'rollingsync.dev/guarded-set';
/**
 * On an Application without an owner: the name of its deleted set. The controller has yet to delete the Application.
 */
export const DELETED_SET_ANNOTATION = 'rollingsync.dev/deleted-set';

/** What the controller must know of a set to delete its Applications after the set itself is gone. */
export interface GuardedSet extends Pick<ApplicationSetSpec, 'strategy' | 'syncPolicy'> {
  format: 1;
  uid: string;
  /**
   * The uid of the ApplicationSetRollout that carries the annotation. A copy of that object, such as one restored from
   * a backup, has another uid, so the copy's annotation is ignored.
   */
  rolloutUid: string;
  /** The `--shard-selector` and `--only-managed` of the controller that manages the set. */
  shard?: string;
  onlyManaged: boolean;
  /** The set's annotation that names its policy. */
  policy?: string;
  /**
   * The policy's `protectFromDeletion`, copied because a parent Application may prune the policy along with the set.
   */
  protect: boolean;
  /** The policy's, copied for the same reason. */
  prerequisites?: Prerequisite[];
}

export function guardedSetOf({ metadata }: ApplicationSetRollout): GuardedSet | undefined {
  const stored = parseJson(metadata.annotations?.[GUARDED_SET_ANNOTATION]);
  const readable = isObject(stored) && stored.format === 1 && typeof stored.uid === 'string';
  return readable && stored.rolloutUid === metadata.uid ? (stored as unknown as GuardedSet) : undefined;
}

/** Rebuilds a deleted set from the annotation on its ApplicationSetRollout. The result has no generators. */
export function deletedSetOf(rollout: ApplicationSetRollout): ApplicationSet | undefined {
  const guarded = guardedSetOf(rollout);
  if (!guarded) return undefined;
  const { uid, policy, strategy, syncPolicy } = guarded;
  const { namespace, name } = rollout.metadata;
  return {
    apiVersion: apiVersionOf(APPLICATION_SETS),
    kind: APPLICATION_SETS.kind,
    metadata: {
      ...{ namespace, name, uid },
      generation: rollout.status?.observedSetGeneration,
      deletionTimestamp: rollout.status?.since ?? new Date(0).toISOString(),
      annotations: policy === undefined ? {} : { [POLICY_ANNOTATION]: policy },
    },
    spec: { generators: [], template: {}, strategy, syncPolicy },
  };
}

export function isStandIn({ metadata }: ApplicationSet): boolean {
  return metadata.deletionTimestamp !== undefined && metadata.resourceVersion === undefined;
}

export function isRolloutReference({ apiVersion, kind }: OwnerReference): boolean {
  return kind === ROLLOUTS.kind && apiVersion.startsWith(`${ROLLOUTS.group}/`);
}

/**
 * The name of the deleted set that an Application belonged to. Undefined if another controller now owns the
 * Application.
 */
export function formerSetOf(metadata: Pick<ObjectMeta, 'annotations' | 'ownerReferences'>): string | undefined {
  const { annotations, ownerReferences = [] } = metadata;
  if (ownerReferences.some(({ controller }) => controller)) return undefined;
  return ownerReferences.find(isRolloutReference)?.name ?? annotations?.[DELETED_SET_ANNOTATION];
}
