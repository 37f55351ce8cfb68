import { REFRESH_ANNOTATION, type Application, type ApplicationSpec, type ResourceRef } from '../../api/application.ts';
import { DELETED_SET_ANNOTATION } from '../../api/deletion-guard.ts';
import type { ObjectMeta, OwnerReference } from '../../api/kubernetes.ts';
import {
  DELETION_ANNOTATION,
  PINNED_ANNOTATION,
  PREVIEW_ANNOTATION,
  PREVIOUS_SPEC_ANNOTATION,
  RECORD_ANNOTATION,
  RESTORED_ANNOTATION,
} from '../../api/rollout.ts';
import { recordOf, type AppRecord } from '../../api/stored/record.ts';
import { digest } from '../../lib/digest.ts';
import { canonical } from '../../lib/json.ts';
import { mergePatch } from '../../lib/merge-patch.ts';
import { excerpt } from '../../lib/text.ts';
import { withoutQuotedValues } from '../render-errors.ts';
import { withoutBookkeeping } from './annotations.ts';
import { storedCauseOf } from './degraded.ts';
import { forcingRequest, isHydrated, isHydrating, type HydrateRequest } from './hydration.ts';
import { normalizeSpec } from './normalize.ts';
import { observeOperation, type ObservedOperation } from './observed-operation.ts';
import { readPins } from './pins.ts';
import { revisionsIn, sourcesIn } from './sources.ts';
import {
  fingerprintOf,
  FOREIGN_VERSION,
  releaseRevisions,
  sameSources,
  versionOf,
  versionSynced,
  type Version,
} from './version.ts';

/** Argo CD's latest comparison of an Application with its sources. */
export interface Comparison {
  /** Empty before the first comparison. */
  status: string;
  /** The version that Argo CD compared the Application with. Absent if Argo CD did not use the current spec. */
  version?: Version;
  /** The revisions as Argo CD names them. */
  pins: string[];
  differing: ResourceRef[];
  /** Resources that are gone from the source and wait for pruning. */
  leftovers: ResourceRef[];
  resourceCount: number;
  hasWorkloads: boolean;
  /** The comparison began at least `SETTLING_MS` after the last operation ended, by Argo CD's clock. */
  afterOperation: boolean;
  error?: string;
}

export type ComparedMetadata = Required<Pick<ObjectMeta, 'labels' | 'annotations' | 'finalizers' | 'ownerReferences'>>;

/** All that we keep of a live Application. */
export interface Observed {
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  createdAt?: number;
  deleting: boolean;
  /** Without the bookkeeping annotations that `annotations.ts` lists. */
  metadata: ComparedMetadata;
  /** Without its pins. */
  spec: ApplicationSpec;
  /** The exact revisions that the spec in the cluster names, under `pinRevisions`. */
  pinnedTo?: string[];
  pinnedAnnotation?: string;
  fingerprint: string;
  /** A hash of `metadata`, `spec` and the pins together. */
  shape: string;
  record: AppRecord;
  hasRecord: boolean;
  /** The spec that a rollback returns to, as JSON. It is valid only if its fingerprint matches `record.previous`. */
  previousSpec?: string;
  deletionMark?: string;
  /** How often the Application was generated again after its deletion had been held or confirmed. */
  restored: number;
  /** The Application is annotated as coming from a pull request generator. */
  preview: boolean;
  /** The name of the deleted set that the Application belonged to, from its annotation. */
  deletedSet?: string;
  /** A refresh or a hydration has been asked for and is not done. */
  refreshing: boolean;
  /** The value of the hydrate annotation that makes this Argo CD hydrate the Application. */
  hydrateWith: HydrateRequest;
  comparison: Comparison;
  health: string;
  /** When the health last changed, by Argo CD's clock. Older versions don't say. */
  healthSince?: number;
  /** The resources that make it Degraded, with their messages, if Argo CD stores that. */
  degradedBy?: string;
  operation?: ObservedOperation;
  /** The newest entry of `status.history`, which is the last successful full sync. */
  history?: { id: number; version: Version; pin?: string; foreignRevisions?: string[] };
}

/**
 * How long after a sync Argo CD's comparison can be trusted. Argo CD compares with its cache of the cluster, which
 * learns of a sync a moment late, so an immediate comparison can show the old resources and their health. Argo CD's
 * timestamps are whole seconds, so a difference of three seconds gives the cache at least two.
 */
export const SETTLING_MS = 3_000;

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Rollout'];

/** The version that Argo CD compares a pinned Application with, and that its Sync button deploys. */
export function pinnedVersion({ fingerprint, pinnedTo }: Observed): Version | undefined {
  return pinnedTo && versionOf(fingerprint, pinnedTo);
}

export function controllerOf({ ownerReferences }: Pick<ObjectMeta, 'ownerReferences'>): OwnerReference | undefined {
  return ownerReferences?.find((reference) => reference.controller);
}

/**
 * `previous` is the last result for this Application. Its unchanged parts are reused, which saves memory and hashing.
 */
export function observe(application: Application, previous?: Observed): Observed {
  const { name, namespace = '', uid = '', resourceVersion = '', annotations = {}, ...meta } = application.metadata;
  const { labels = {}, finalizers = [], ownerReferences = [] } = meta;
  const lasting = { labels, annotations: withoutBookkeeping(annotations), finalizers, ownerReferences };
  const pinnedAnnotation = annotations[PINNED_ANNOTATION];
  const { spec: unpinned, pins: pinnedTo } = readPins(application.spec, pinnedAnnotation);
  const pinning = pinnedAnnotation === undefined ? undefined : { pinnedTo, pinnedAnnotation };
  const reusable =
    previous?.pinnedAnnotation === pinnedAnnotation && !previous?.pinnedTo === !pinnedTo ? previous : undefined;
  const { metadata, spec, fingerprint, shape } = comparedParts(lasting, normalizeSpec(unpinned), pinning, reusable);
  const comparison = observeComparison(application, spec, fingerprint);
  return {
    name,
    namespace,
    uid,
    resourceVersion,
    createdAt: Date.parse(meta.creationTimestamp ?? '') || undefined,
    deleting: meta.deletionTimestamp !== undefined,
    metadata,
    spec,
    ...pinning,
    fingerprint,
    shape,
    record: recordOf(application),
    hasRecord: RECORD_ANNOTATION in annotations,
    previousSpec: annotations[PREVIOUS_SPEC_ANNOTATION],
    deletionMark: annotations[DELETION_ANNOTATION],
    restored: Number(annotations[RESTORED_ANNOTATION]) || 0,
    preview: PREVIEW_ANNOTATION in annotations,
    deletedSet: annotations[DELETED_SET_ANNOTATION],
    refreshing: REFRESH_ANNOTATION in annotations || isHydrating(application),
    hydrateWith: forcingRequest(application),
    comparison,
    health: application.status?.health?.status ?? '',
    healthSince: Date.parse(application.status?.health?.lastTransitionTime ?? '') || undefined,
    degradedBy: storedCauseOf(application),
    operation: observeOperation(application, fingerprint, comparison.differing),
    history: observeHistory(application, fingerprint),
  };
}

function observeHistory(application: Application, fingerprint: string): Observed['history'] {
  const entry = application.status?.history?.at(-1);
  if (!entry) return undefined;
  const version = versionSynced(application, fingerprint, entry);
  return {
    id: entry.id,
    version,
    pin: application.spec.sourceHydrator && entry.revision,
    foreignRevisions: version === FOREIGN_VERSION ? revisionsIn(entry) : undefined,
  };
}

function comparedParts(
  metadata: ComparedMetadata,
  spec: ApplicationSpec,
  pinning: object | undefined,
  previous: Observed | undefined,
): Pick<Observed, 'metadata' | 'spec' | 'fingerprint' | 'shape'> {
  if (previous && !mergePatch(previous.spec, spec) && !mergePatch(previous.metadata, metadata)) return previous;
  const fingerprint = fingerprintOf(spec);
  return { metadata, spec, fingerprint, shape: digest([fingerprint, spec.syncPolicy?.automated, metadata, pinning]) };
}

function observeComparison(application: Application, spec: ApplicationSpec, fingerprint: string): Comparison {
  const { sync = {}, resources = [], reconciledAt, operationState } = application.status ?? {};
  const pins = revisionsIn(sync);
  const differing: ResourceRef[] = [];
  const leftovers: ResourceRef[] = [];
  const managed = resources.filter((resource) => !resource.hook);
  for (const { group, kind, name, namespace, status, requiresPruning } of managed) {
    if (status === 'OutOfSync') (requiresPruning ? leftovers : differing).push({ group, kind, name, namespace });
  }
  const describes = describesSpec(application, spec) && isHydrated(application, pins);
  return {
    status: sync.status ?? '',
    version: describes ? versionOf(fingerprint, releaseRevisions(application, pins)) : undefined,
    pins,
    differing,
    leftovers,
    resourceCount: managed.length,
    hasWorkloads: managed.some(({ kind }) => WORKLOADS.includes(kind)),
    afterOperation: Date.parse(reconciledAt ?? '') >= Date.parse(operationState?.finishedAt ?? '') + SETTLING_MS,
    error: errorOf(application),
  };
}

function describesSpec(application: Application, spec: ApplicationSpec): boolean {
  const compared = application.status?.sync?.comparedTo;
  if (!compared) return false;
  const [wanted, seen] = [spec.destination ?? {}, compared.destination ?? {}];
  const ignored = ({ ignoreDifferences = [] }: ApplicationSpec): string =>
    ignoreDifferences.length > 0 ? canonical(normalizeSpec({ ignoreDifferences })) : '';
  return (
    (wanted.name ? wanted.name === seen.name : wanted.server === seen.server) &&
    (wanted.namespace ?? '') === (seen.namespace ?? '') &&
    sameSources(sourcesIn(compared), application.spec) &&
    ignored(compared) === ignored(spec)
  );
}

function errorOf({ status }: Application): string | undefined {
  const hydration = status?.sourceHydrator?.currentOperation;
  const message =
    hydration?.phase === 'Failed'
      ? hydration.message
      : status?.conditions?.find(({ type }) => type === 'ComparisonError' || type === 'InvalidSpecError')?.message;
  return message === undefined ? undefined : excerpt(withoutQuotedValues(message));
}
