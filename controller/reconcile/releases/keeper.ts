/** Gives each plan of one set the snapshots that it needs, and stores the new ones before the status names them. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { ApplicationSetRollout, Warning } from '../../api/rollout.ts';
import { SNAPSHOTS } from '../../api/snapshot.ts';
import { hasStatus, LATE_WRITE_MS, WriteRefusedError } from '../../kube/api.ts';
import { delayAfter } from '../../lib/backoff.ts';
import type { Plan } from '../../rollout/plan.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import type { Snapshot, Snapshots } from '../../rollout/release/snapshot.ts';
import { whyNotStored } from '../world/storage-errors.ts';
import { waitFor, writeWait } from '../world/waits.ts';
import { parseKey, type World } from '../world/world.ts';
import { TooLargeError } from './codec.ts';
import { SnapshotStore } from './store.ts';

const RETRY = { firstMs: 1_000, maxMs: 300_000 };
const READING = { what: `the API server to read ${SNAPSHOTS.plural}` };

type SnapshotState =
  | 'stored'
  /** It was read, and turned out to be gone or damaged. */
  | 'lost'
  /** The status names it, though its write failed before a restart. */
  | 'neverStored';

/** What is known of the snapshots under one ApplicationSetRollout. */
interface Known {
  rolloutUid: string | undefined;
  /** By the snapshot's id. */
  states: Map<string, SnapshotState>;
  /** The status warns of a failed write, so only a list can tell which of the snapshots that it names exist. */
  mustList: boolean;
}

export class SnapshotKeeper {
  /** For the status. */
  warnings: Warning[] = [];
  private readonly store: SnapshotStore;
  private loaded = new Map<string, Snapshot>();
  private known?: Known;
  /** By id: the last plan that named the snapshot. Its status may land late, for as long as the object has that version. */
  private readonly planned = new Map<string, { resourceVersion: string | undefined; at: number }>();
  private failure?: { count: number; retryAt: number; ids: string; toRetry: Snapshot[] };

  constructor(
    private readonly world: World,
    private readonly key: string,
  ) {
    this.store = new SnapshotStore(world.apiFor(key), { ...parseKey(key), lane: world.lane?.name });
  }

  get dueAt(): number {
    return this.failure?.retryAt ?? Infinity;
  }

  /** A write that has failed is tried again or given up, even if the plan has no snapshot. */
  mustSave(plan: Plan): boolean {
    return plan.snapshots.length > 0 || this.failure !== undefined;
  }

  /** Looks again for what was lost, and ends any backoff. */
  refresh(): void {
    const states = this.known?.states;
    for (const [id, state] of states ?? []) if (state === 'lost') states?.delete(id);
    if (this.failure) this.failure.retryAt = this.world.now();
  }

  /**
   * Removes from `storedReleases` each release whose snapshot the controller had failed to write before it restarted. The next plan
   * stores the current release again. Older ones can't be rebuilt.
   */
  async withoutNeverStored(
    set: ApplicationSet,
    rollout: ApplicationSetRollout | undefined,
    state: RolloutState,
  ): Promise<RolloutState> {
    const known = this.knownUnder(rollout);
    const { storedReleases = [] } = state;
    if (known.mustList && (!this.failure || this.world.now() >= this.failure.retryAt)) {
      // If they can't be listed, they can't be written either, and that gives the warning.
      const existing = await waitFor(this.world, set, READING, this.store.ids()).catch(() => undefined);
      known.mustList = !existing;
      for (const { snapshot: id } of storedReleases)
        if (existing?.has(id) === false) known.states.set(id, 'neverStored');
    }
    const isGone = (id: string): boolean =>
      known.states.get(id) === 'neverStored' && !this.failure?.toRetry.some((one) => one.id === id);
    const left = storedReleases.filter(({ snapshot }) => !isGone(snapshot));
    return left.length === storedReleases.length ? state : { ...state, storedReleases: left };
  }

  async load(set: ApplicationSet, rollout: ApplicationSetRollout | undefined, ids: string[]): Promise<Snapshots> {
    const { states } = this.knownUnder(rollout);
    const mayExist = (id: string): boolean => (states.get(id) ?? 'stored') === 'stored';
    const wanted = [...new Set(ids)].filter((id) => !this.loaded.has(id) && mayExist(id));
    if (wanted.length === 0) return this.loaded;
    for (const snapshot of await waitFor(this.world, set, READING, this.store.read(wanted)))
      this.loaded.set(snapshot.id, snapshot);
    for (const id of wanted.filter((one) => !this.loaded.has(one))) {
      this.world.log.warn('A stored release is gone or damaged', { applicationset: this.key, snapshot: id });
      states.set(id, 'lost');
      this.store.forget();
    }
    return this.loaded;
  }

  /** A pipeline can't go on without its snapshots, so then it fails. Any other rollout only loses `rollback --to`, and gets a warning. */
  async save(set: ApplicationSet, rollout: ApplicationSetRollout, plan: Plan, isPipeline: boolean): Promise<void> {
    const { world } = this;
    const { states } = this.knownUnder(rollout);
    this.loaded = new Map(plan.snapshots.map((snapshot) => [snapshot.id, snapshot]));
    this.notePlanned(plan, rollout);
    // A newer release may have begun before the write for the last one is tried again.
    const isNamed = ({ id }: Snapshot): boolean =>
      !this.loaded.has(id) && (plan.model.stored.storedReleases ?? []).some(({ snapshot }) => snapshot === id);
    const earlier = this.failure?.toRetry.filter(isNamed) ?? [];
    const unstored = [...plan.snapshots, ...earlier].filter(({ id }) => states.get(id) !== 'stored');
    const ids = unstored.map(({ id }) => id).join();
    if (!isPipeline && this.failure?.ids === ids && world.now() < this.failure.retryAt) return;
    try {
      if (unstored.length > 0) await this.write(set, rollout, unstored, plan);
      [this.failure, this.warnings] = [undefined, []];
    } catch (error) {
      const isLasting = error instanceof TooLargeError || hasStatus(error, 403, 404);
      if (error instanceof WriteRefusedError || (isPipeline && !isLasting)) throw error;
      if (isPipeline) throw new Error(`onNewRelease: Pipeline must store each release. ${causeOf(error)}`);
      const count = (this.failure?.count ?? 0) + 1;
      const retryAt = error instanceof TooLargeError ? Infinity : world.now() + delayAfter(count, RETRY);
      this.failure = { count, retryAt, ids, toRetry: error instanceof TooLargeError ? [] : unstored };
      const message = `The release can't be stored, so "rollingsync rollback --to" won't find it. The rollout is not held up. ${causeOf(error)}`;
      this.warnings = [{ reason: 'ReleaseNotStored', message }];
    }
  }

  /** For a set whose lanes store their own from now on. A failure only leaves some behind, for as long as the set lasts. */
  async deleteAll(): Promise<void> {
    [this.known, this.failure, this.warnings] = [undefined, undefined, []];
    this.loaded = new Map();
    await this.store.write([], new Set(), '').catch((error: unknown) => {
      this.world.log.warn("Can't delete the set's stored releases", {
        applicationset: this.key,
        cause: causeOf(error),
      });
    });
  }

  private notePlanned({ snapshots }: Plan, { metadata: { resourceVersion } }: ApplicationSetRollout): void {
    const now = this.world.now();
    for (const [id, last] of this.planned)
      if (last.resourceVersion !== resourceVersion || now > last.at + LATE_WRITE_MS) this.planned.delete(id);
    for (const { id } of snapshots) this.planned.set(id, { resourceVersion, at: now });
  }

  private async write(
    set: ApplicationSet,
    rollout: ApplicationSetRollout,
    snapshots: Snapshot[],
    plan: Plan,
  ): Promise<void> {
    // Until the new state is stored, a restart would go on from the old one.
    const named = [rollout.status, plan.model.stored].flatMap((state) => state?.storedReleases ?? []);
    const kept = new Set([...named.map(({ snapshot }) => snapshot), ...this.planned.keys()]);
    const { states } = this.knownUnder(rollout);
    for (const id of states.keys()) if (!kept.has(id)) states.delete(id);
    const write = this.store.write(snapshots, kept, rollout.metadata.uid ?? '');
    await waitFor(this.world, set, writeWait(SNAPSHOTS, set.metadata.name), write);
    for (const { id } of snapshots) states.set(id, 'stored');
  }

  /** What a stored status names is taken to exist, unless it says otherwise. So a restart makes no request. */
  private knownUnder(rollout: ApplicationSetRollout | undefined): Known {
    const rolloutUid = rollout?.metadata.uid;
    if (this.known && this.known.rolloutUid === rolloutUid) return this.known;
    const { storedReleases = [], warnings = [] } = rollout?.status ?? {};
    const mustList = warnings.some(({ reason }) => reason === 'ReleaseNotStored');
    const states: Known['states'] = new Map(mustList ? [] : storedReleases.map(({ snapshot }) => [snapshot, 'stored']));
    this.store.forget();
    [this.failure, this.warnings] = [undefined, []];
    return (this.known = { rolloutUid, states, mustList });
  }
}

function causeOf(error: unknown): string {
  return error instanceof TooLargeError ? `It is too large: ${error.message}.` : whyNotStored(SNAPSHOTS, error);
}
