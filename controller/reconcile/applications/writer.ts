import { APPLICATIONS, type Application } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import { nameOf, type Write } from '../../argocd/application/writes.ts';
import { ApiError, hasStatus, wasRefused, type KubeApi, type ObjectRef } from '../../kube/api.ts';
import { delayAfter } from '../../lib/backoff.ts';
import { messageOf } from '../../lib/errors.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { excerpt } from '../../lib/text.ts';
import type { WriteFailure } from '../../rollout/status/report.ts';
import { isCurrent } from '../world/current-set.ts';
import { waitFor, writeWait } from '../world/waits.ts';
import { keyOf, LONGEST_WAIT_FOR_TURN_MS, type World } from '../world/world.ts';
import { withWorkloadBaseline } from './survey.ts';

/**
 * A reconcile makes at most this many writes. The next reconcile plans again, so that no write is based on old data.
 */
export const MAX_WRITES_PER_RECONCILE = 250;
/** For the same reason, a write that has waited this long behind slow ones is left to the next reconcile. */
const MAX_QUEUED_MS = 5_000;
const RETRY = { firstMs: 100, maxMs: 60_000 };
/** After this many failures in a row, even an error that may be temporary is reported. */
const FAILURES_BEFORE_REPORT = 6;

/** Whether to report an API request that has failed `tries` times in a row, instead of only retrying it. */
export function shouldReport(error: unknown, tries: number): boolean {
  return tries >= FAILURES_BEFORE_REPORT || (wasRefused(error) && !hasStatus(error, 404, 409, 429));
}

interface FailedWrite extends WriteFailure {
  lasting: boolean;
  tries: number;
  retryAt: number;
}

const EVENT_REASONS: Partial<Record<Write['kind'], string>> = {
  create: 'created',
  update: 'updated',
  spec: 'updated',
  delete: 'Deleted',
};

/** Writes one set's Applications, and remembers the failed writes so that they can be retried safely. */
export class ApplicationWriter {
  private readonly failures = new Map<string, FailedWrite>();
  /**
   * By Application name: the resourceVersion of a write that got no response. While the Application has that
   * resourceVersion, the API server could still apply the write.
   */
  private readonly unanswered = new Map<string, string>();

  /** Writes queue here and not in the connection, so that each can still be left out when its turn comes. */
  private readonly slots: Semaphore;

  constructor(
    private readonly world: World,
    private readonly api: KubeApi,
  ) {
    this.slots = new Semaphore(world.requestsPerSet ?? Infinity);
  }

  /** The Applications that may have been given the release by a write that got no response. */
  unconfirmed(namespace: string): Set<string> {
    for (const [name, version] of this.unanswered) {
      if (this.world.applications.get(namespace, name)?.resourceVersion !== version) this.unanswered.delete(name);
    }
    return new Set(this.unanswered.keys());
  }

  /** How many writes a plan should list, so that those which keep failing take no other's place. */
  get writeLimit(): number {
    return MAX_WRITES_PER_RECONCILE + this.failures.size;
  }

  /** The first failure that should be reported in the status. */
  get failure(): WriteFailure | undefined {
    return [...this.failures.values()].find(({ lasting }) => lasting);
  }

  /**
   * Makes the first write that is listed for each Application, but begins none once `isOutdated` says so. Resolves to
   * when the next attempt is due. It reads only as much of the list as it can write.
   */
  async write(set: ApplicationSet, listed: Iterable<Write>, isOutdated = (): boolean => false): Promise<number> {
    const now = this.world.now();
    const seen = new Set<string>();
    /** A failure is forgotten once its write is no longer listed. */
    const unlisted = new Set(this.failures.keys());
    const due: [string, Write][] = [];
    for (const write of listed) {
      const name = nameOf(write);
      unlisted.delete(name);
      if (due.length < MAX_WRITES_PER_RECONCILE) {
        if (!seen.has(name) && (this.failures.get(name)?.retryAt ?? 0) <= now) due.push([name, write]);
        seen.add(name);
      } else if (unlisted.size === 0) break;
    }
    for (const name of unlisted) this.failures.delete(name);

    const { writeTurn } = this.world;
    // An abort must not wait for other lanes.
    const needsNoTurn = !writeTurn || due.some(([, { kind }]) => kind === 'terminate');
    const allowed = needsNoTurn ? due.length : writeTurn.begin(due.length);
    if (allowed === 0 && due.length > 0) return now + LONGEST_WAIT_FOR_TURN_MS;
    const isAll = allowed === due.length && due.length < MAX_WRITES_PER_RECONCILE;
    const dueAt = await this.writeBatch(set, due.slice(0, allowed), isAll, isOutdated).finally(() => writeTurn?.end());
    if (needsNoTurn || dueAt > this.world.now() || !writeTurn.isLikelyToWait()) return dueAt;
    writeTurn.ask();
    return this.world.now() + LONGEST_WAIT_FOR_TURN_MS;
  }

  private async writeBatch(
    set: ApplicationSet,
    due: [string, Write][],
    isAll: boolean,
    isOutdated: () => boolean,
  ): Promise<number> {
    const now = this.world.now();
    if (due.some(([, write]) => changesOwnership(write)) && !(await isCurrent(set, this.api, this.world)))
      return now + RETRY.firstMs;
    const made = await Promise.all(due.map(([name, write]) => this.attempt(set, name, write, isOutdated)));
    // After a sync it is Argo CD's turn. The plan that notes the sync can be gathered with the Application's other changes.
    const leavesNothing = isAll && due.every(([, { kind }], at) => made[at] && kind === 'sync');
    if (!leavesNothing && due.some(([name]) => !this.failures.has(name))) return now;
    return [...this.failures.values()].reduce((first, { retryAt }) => Math.min(first, retryAt), Infinity);
  }

  /** Resolves to whether the write was made. */
  private async attempt(set: ApplicationSet, name: string, write: Write, isOutdated: () => boolean): Promise<boolean> {
    const { world } = this;
    const { namespace = '' } = set.metadata;
    const ref = { resource: APPLICATIONS, namespace, name };
    let returnRefresh: (() => void) | undefined;
    try {
      const complete = await withWorkloadBaseline(write, set, world);
      const queuedAt = world.now();
      return await this.slots.run('', async () => {
        if (isOutdated() || world.now() - queuedAt > MAX_QUEUED_MS) return false;
        if (this.isOvertaken(write)) throw new ApiError(409, 'it has changed since the write was planned');
        if (write.kind === 'refresh' || write.kind === 'spec') {
          returnRefresh = world.refreshes.spend(write.live, keyOf(set.metadata));
          if (!returnRefresh) return false;
        }
        const send = (): Promise<void> => this.send(ref, complete);
        await waitFor(world, set, writeWait(APPLICATIONS, name), world.writesOfLanes?.run('', send) ?? send());
        this.failures.delete(name);
        this.reportWrite(set, name, write);
        return true;
      });
    } catch (error) {
      this.noteFailure(set, name, write, error);
      // If this read fails too, the watch will update the cache. Until then, preconditions stop any write from stale
      // data.
      const cacheIsNewer = hasStatus(error, 409) && this.isOvertaken(write);
      const live = cacheIsNewer ? undefined : await this.api.get<Application>(ref).catch(() => undefined);
      if (live) world.applications.accept(live);
      // A write that got no response may still be applied.
      if (!hasStatus(error, 0) && !world.applications.get(namespace, name)?.refreshing) returnRefresh?.();
      return false;
    }
  }

  /** The cache has a newer version of the Application than the write names, so the API server would refuse the write. */
  private isOvertaken(write: Write): boolean {
    if (write.kind === 'create') return false;
    const { namespace, name, resourceVersion } = write.live;
    return (this.world.applications.get(namespace, name)?.resourceVersion ?? resourceVersion) !== resourceVersion;
  }

  private async send(ref: ObjectRef, write: Write): Promise<void> {
    const { applications } = this.world;
    if (write.kind === 'create') {
      applications.accept(await this.api.create(APPLICATIONS, write.application));
      return;
    }
    const { uid, resourceVersion, namespace, name } = write.live;
    if (write.kind === 'delete') {
      await this.api.delete(ref, { uid, resourceVersion });
      const terminating = await this.api.get<Application>(ref);
      if (terminating) applications.accept(terminating);
      else applications.forget(namespace, name, uid);
      return;
    }
    const patch = { ...write.patch, metadata: { ...write.patch.metadata, resourceVersion } };
    const patched = await this.api.patch<Application>(ref, patch);
    if (patched.metadata.resourceVersion === resourceVersion) {
      throw new ApiError(422, 'the API server accepts the change but does not keep it');
    }
    applications.accept(patched);
  }

  private noteFailure(set: ApplicationSet, name: string, write: Write, error: unknown): void {
    const raced = hasStatus(error, 404, 409);
    const definite = wasRefused(error);
    if (!definite && (write.kind === 'sync' || write.kind === 'spec')) {
      this.unanswered.set(name, write.live.resourceVersion);
    }
    const tries = (this.failures.get(name)?.tries ?? 0) + 1;
    const message = `Cannot ${write.kind === 'create' || write.kind === 'delete' ? write.kind : 'update'} Application ${name}: ${excerpt(messageOf(error))}`;
    const lasting = shouldReport(error, tries);
    const retryAt = this.world.now() + (raced && tries === 1 ? 0 : delayAfter(tries, RETRY));
    this.failures.set(name, { kind: write.kind, message, lasting, tries, retryAt });
    this.world.log[raced ? 'debug' : 'warn'](message, { applicationset: keyOf(set.metadata) });
  }

  private reportWrite(set: ApplicationSet, application: string, { kind }: Write): void {
    const { log, events, metrics } = this.world;
    const fields = { applicationset: keyOf(set.metadata), application, write: kind };
    log[kind === 'refresh' || kind === 'mark' ? 'debug' : 'info'](LOG_MESSAGES[kind], fields);
    const reason = EVENT_REASONS[kind];
    if (reason) events.record(set, 'Normal', reason, `${reason} Application "${application}"`);
    if (kind === 'refresh' || kind === 'spec') metrics.countRefresh(set.metadata);
    if (kind === 'sync' || kind === 'terminate') metrics.countOperation(set.metadata, kind);
    if (kind === 'heal') metrics.countOperation(set.metadata, 'self-heal');
  }
}

const LOG_MESSAGES: Record<Write['kind'], string> = {
  create: 'Created an Application',
  update: 'Updated an Application',
  delete: 'Deleted an Application',
  mark: 'Marked an Application',
  refresh: 'Asked for a refresh',
  spec: "Gave an Application the release's spec",
  sync: 'Started a sync',
  heal: 'Started a self-heal',
  recreate: 'Started to recreate resources',
  terminate: 'Terminated an operation',
};

function changesOwnership(write: Write): boolean {
  return write.kind === 'create' || write.kind === 'delete' || 'ownerReferences' in (write.patch.metadata ?? {});
}
