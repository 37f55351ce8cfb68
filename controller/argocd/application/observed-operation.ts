import {
  resourceName,
  type Application,
  type Operation,
  type OperationState,
  type ResourceRef,
} from '../../api/application.ts';
import { digest } from '../../lib/digest.ts';
import { excerpt, formatList } from '../../lib/text.ts';
import { withoutQuotedValues } from '../render-errors.ts';
import { isOnlyImmutable } from './immutable.ts';
import { revisionsIn } from './sources.ts';
import { FOREIGN_VERSION, versionSynced, type Version } from './version.ts';

export const OPERATOR = 'rollingsync';
export const INFO = {
  release: 'rollingsync.dev/release',
  version: 'rollingsync.dev/version',
  pins: 'rollingsync.dev/pins',
  id: 'rollingsync.dev/operation',
  /** On the operations that recreate resources. */
  recreation: 'rollingsync.dev/recreation',
} as const;

export interface ObservedOperation {
  /**
   * A hash that changes when another operation starts, when this operation applies more resources, and when it ends.
   */
  mark: string;
  phase: OperationState['phase'] | 'Queued';
  running: boolean;
  /** A partial sync applies only some resources, or skips hooks. A dry run has no effect. */
  effect: 'full' | 'partial' | 'none';
  version: Version;
  /** Its revisions, if `version` is foreign and so names none. */
  foreignRevisions?: string[];
  /** Its last try has applied or pruned a resource other than a hook. */
  applied: boolean;
  /** Argo CD has tried it more than once, and keeps only the results of the last try. */
  retried: boolean;
  /** It was ended before it had succeeded or run out of tries. */
  terminated: boolean;
  /** The release for which we started the operation. Absent if someone else started it. */
  release?: string;
  byHand: boolean;
  /** The operation has failed at least once, and has not succeeded since. */
  failing: boolean;
  hookRunning: boolean;
  blockedByWindow: boolean;
  /** The operation is still running, and a resource that it has already applied is OutOfSync. */
  overtaken: boolean;
  /**
   * The operation is still running, and no longer fits the source. Either a resource is OutOfSync in a sync wave that
   * the operation has already reached, or the operation has applied a resource that now needs pruning.
   */
  outdated: boolean;
  /** The resources that the operation should have pruned, but skipped because they have `Prune=false`. */
  neverPruned?: ResourceRef[];
  /** When the operation ended or, if it is still running, when it began. By Argo CD's clock. */
  at?: number;
  message: string;
  /** For messages: the name of one resource of each kind that could not be updated because of an immutable field. */
  immutable?: string;
  /** All resources with an immutable field, if the operation failed for no other reason. */
  refused?: ResourceRef[];
  /**
   * The operation is a forced sync, which deletes what it can't update, or it is our follow-up to a forced sync of
   * ours.
   */
  forced: boolean;
  /** The resources that the operation deletes and recreates, if it is ours. */
  replaced?: ResourceRef[];
}

const MAX_KINDS_NAMED = 8;
/**
 * What kubectl prints when it applies a resource. This text stays as the resource's message if a later failure has no
 * message of its own.
 */
const APPLIED = /^\S+\/\S+ (created|configured|unchanged|replaced|serverside-applied)\.?$/;

export function observeOperation(
  application: Application,
  fingerprint: string,
  differing: ResourceRef[],
): ObservedOperation | undefined {
  const state = stateOf(application);
  const operation = state?.operation ?? application.operation;
  if (!operation) return undefined;
  const phase = state?.phase ?? 'Queued';
  const running = phase !== 'Succeeded' && phase !== 'Failed' && phase !== 'Error';
  const results = state?.syncResult?.resources ?? [];
  const effect = effectOf(operation);
  // A dry run that fails has broken nothing.
  const failing = effect !== 'none' && (running ? (state?.retryCount ?? 0) > 0 : phase !== 'Succeeded');
  const ours = signatureOf(operation, state);
  const time = running ? state?.startedAt : state?.finishedAt;
  const version = ours?.version ?? foreignVersion(application, fingerprint, operation, state);
  const fromGit = !operation.sync?.manifests?.length;
  return {
    mark: digest([
      state?.startedAt,
      operation.info,
      operation.sync?.resources,
      deployedRevisions(operation, state),
      running && results.length,
    ]).slice(0, 8),
    phase,
    running,
    effect,
    version,
    foreignRevisions: version === FOREIGN_VERSION && fromGit ? deployedRevisions(operation, state) : undefined,
    applied:
      effect !== 'none' &&
      results.some(({ status, hookType }) => !hookType && (status === 'Synced' || status === 'Pruned')),
    retried: (state?.retryCount ?? 0) > 0,
    terminated: !running && (state?.message?.startsWith('Operation terminated') ?? false),
    release: ours?.release,
    byHand: !ours && (operation.initiatedBy?.automated !== true || operation.initiatedBy.username === OPERATOR),
    failing,
    ...forceOf(operation, ours !== undefined),
    hookRunning: results.some((result) => result.hookType && result.hookPhase === 'Running'),
    blockedByWindow: running && (state?.message?.includes('blocked by sync window') ?? false),
    overtaken: running && results.some((result) => differing.some((ref) => sameResource(ref, result))),
    outdated: running && isOutdated(application, results),
    neverPruned: phase === 'Succeeded' && effect === 'full' ? neverPruned(operation, results) : undefined,
    at: time ? Date.parse(time) : undefined,
    ...(failing
      ? failureOf(state, differing)
      : { message: running ? excerpt(withoutQuotedValues(state?.message ?? '')) : '' }),
  };
}

type ResourceResults = (ResourceRef & { status?: string })[];

/**
 * A resource in a later sync wave doesn't count: it is OutOfSync only because the operation has not reached that wave.
 */
function isOutdated({ status }: Application, results: ResourceResults): boolean {
  const keyOf = ({ group = '', kind, name }: ResourceRef): string => `${group}/${kind}/${name}`;
  const applied = new Set(results.filter((result) => result.status === 'Synced').map(keyOf));
  const resources = (status?.resources ?? []).filter(({ hook }) => !hook);
  const waves = resources.filter((resource) => applied.has(keyOf(resource))).map(({ syncWave = 0 }) => syncWave);
  const reached = waves.length > 0 ? Math.max(...waves) : Infinity;
  return resources.some((resource) =>
    resource.requiresPruning
      ? applied.has(keyOf(resource))
      : resource.status === 'OutOfSync' && (resource.syncWave ?? 0) <= reached,
  );
}

function neverPruned({ sync }: Operation, results: ResourceResults): ResourceRef[] | undefined {
  const skipped = sync?.prune ? results.filter(({ status }) => status === 'PruneSkipped') : [];
  return skipped.length > 0 ? skipped.map(({ group, kind, name }) => ({ group, kind, name })) : undefined;
}

/** Until Argo CD starts a new `operation`, `status.operationState` still describes the previous operation. */
function stateOf({ operation, status }: Application): OperationState | undefined {
  const state = status?.operationState;
  return operation && state?.phase !== 'Running' && state?.phase !== 'Terminating' ? undefined : state;
}

function deployedRevisions(operation: Operation, state: OperationState | undefined): string[] {
  const result = revisionsIn(state?.syncResult ?? {});
  return result.length > 0 ? result : revisionsIn(operation.sync ?? {});
}

/**
 * The release and version of an operation that we started. An operation that a person patches in inherits the `info` of
 * our last operation, so the username and the revisions must match too.
 */
function signatureOf(
  operation: Operation,
  state: OperationState | undefined,
): { release: string; version: Version } | undefined {
  const info = (name: string): string | undefined => operation.info?.find((item) => item.name === name)?.value;
  const [release, version, pins] = [info(INFO.release), info(INFO.version), info(INFO.pins)];
  if (operation.initiatedBy?.username !== OPERATOR || !release || !version || !pins) return undefined;
  const revisions = deployedRevisions(operation, state);
  return pins.split(' ').every((pin, index) => revisions[index]?.startsWith(pin)) ? { release, version } : undefined;
}

function foreignVersion(
  application: Application,
  fingerprint: string,
  operation: Operation,
  state: OperationState | undefined,
): Version {
  if (operation.sync?.manifests?.length) return FOREIGN_VERSION;
  return versionSynced(application, fingerprint, state?.syncResult ?? operation.sync ?? {});
}

function forceOf({ sync, info }: Operation, ours: boolean): Pick<ObservedOperation, 'forced' | 'replaced'> {
  const force = sync?.syncStrategy?.hook?.force === true;
  const recreates = ours && (info?.some(({ name }) => name === INFO.recreation) ?? false);
  return { forced: force || recreates, ...(force && recreates && { replaced: sync.resources }) };
}

function effectOf({ sync }: Operation): ObservedOperation['effect'] {
  if (!sync || sync.dryRun) return 'none';
  return sync.resources?.length || sync.syncStrategy?.apply ? 'partial' : 'full';
}

export function sameResource(a: ResourceRef, b: ResourceRef): boolean {
  const sameKind = a.kind === b.kind && (a.group ?? '') === (b.group ?? '');
  return sameKind && a.name === b.name && (!a.namespace || a.namespace === b.namespace);
}

type OperationFailure = Pick<ObservedOperation, 'message' | 'immutable' | 'refused'>;

function failureOf(state: OperationState | undefined, differing: ResourceRef[]): OperationFailure {
  const failures = (state?.syncResult?.resources ?? []).filter(
    ({ status, hookPhase }) => status === 'SyncFailed' || hookPhase === 'Failed' || hookPhase === 'Error',
  );
  const other = failures.find(({ kind, message = '' }) => !isOnlyImmutable(kind, message));
  const failed = other ?? failures[0];
  if (!failed) {
    const message = state?.message ?? '';
    return { message: /\bSecret\b/.test(message) ? 'a Secret was refused' : excerpt(withoutQuotedValues(message)) };
  }
  if (!other) return immutableFailure(failures, differing);
  const name = resourceName(failed);
  // The API server's message quotes the refused content, which for a Secret must not be shown.
  if (failed.kind === 'Secret') return { message: `${name} was refused` };
  const what = failed.hookType ? `${failed.hookType} hook ${name}` : name;
  const cause = APPLIED.test(failed.message ?? '') ? '' : excerpt(failed.message ?? '');
  return { message: `${what} failed${cause && `: ${cause}`}` };
}

function immutableFailure(
  failures: (ResourceRef & { hookType?: string })[],
  differing: ResourceRef[],
): OperationFailure {
  const refs = failures.map(({ group, kind, name, namespace }) => {
    // A sync result lists a cluster-scoped resource under the destination's namespace, but an operation can't select
    // the resource with that namespace.
    const scoped = !differing.some((ref) => !ref.namespace && sameResource(ref, { group, kind, name }));
    return { group, kind, name, namespace: scoped ? namespace : undefined };
  });
  const names = [...new Map(refs.map((ref) => [ref.kind, resourceName(ref)])).values()].sort();
  const immutable = formatList(names, MAX_KINDS_NAMED);
  return {
    message: `${immutable} ${names.length > 1 ? 'have immutable fields' : 'has an immutable field'}`,
    immutable,
    refused: failures.some(({ hookType }) => hookType) ? undefined : refs,
  };
}
