import type { ApplicationSet } from '../../api/applicationset.ts';
import { guardedSetOf } from '../../api/deletion-guard.ts';
import type { OwnerReference } from '../../api/kubernetes.ts';
import {
  DISCARD_LEDGER_ANNOTATION,
  type ApplicationProgress,
  type ApplicationSetRollout,
  type RolloutSpec,
  type RolloutStatus,
} from '../../api/rollout.ts';
import { LEDGER } from '../../api/stored/ledger.ts';
import { isInPieces, listOf, standingsOf } from '../../api/stored/lists.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { canonical } from '../../lib/json.ts';
import { mergePatch, sameJson } from '../../lib/merge-patch.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { NO_STATE, type RolloutState } from '../../rollout/release/rollout-state.ts';
import { waitFor } from '../world/waits.ts';
import type { World } from '../world/world.ts';
import { ListWriter, type StatusDraft } from './list-writer.ts';
import { RolloutObject } from './rollout-object.ts';
import { discardTokenOf, storedStateOf, unreadableRollout, withoutUnreadable } from './stored-state.ts';

const READING = { what: 'the API server to read RolloutPieces' };
const OTHER_WRITER = 'another writer has changed the ApplicationSetRollout';

/** Keeps the `RolloutState` of one set or lane, which is stored in the status of its ApplicationSetRollout or LaneRollout. */
export class StateStore {
  /** The current state, which may have changes that are not stored yet. */
  state = NO_STATE;
  /** Describes the part of the stored state that can't be read. */
  unreadable?: string;
  /** The status that was last read or written, on which `state` is based. */
  private lastKnown?: RolloutStatus;
  /** The two differ if the CRD is of an older version, and drops fields. Sending the same again would change nothing. */
  private lastWrite?: { sent: RolloutStatus; stored: RolloutStatus | undefined };
  /** Why the pieces of this ledger could not be read. */
  private broken?: { ledger: string | undefined; problem: string };
  private saving = false;
  /** What people last asked for in the ApplicationSetRollout. */
  private lastSpec?: RolloutSpec;
  /** The ApplicationSetRollout went along with its CRD. Nobody meant to lift its pause or holds, so it gets them back. */
  private lostWithCrd = false;
  private readonly rollouts: RolloutObject;
  private readonly lists: ListWriter;

  constructor(
    private readonly world: World,
    private readonly api: KubeApi,
  ) {
    this.rollouts = new RolloutObject(world, api);
    this.lists = new ListWriter(world, api);
  }

  /** `load`, after reading the pieces that the status names and that are not at hand. */
  async read(set: ApplicationSet): Promise<RolloutState> {
    const { world } = this;
    let rollout = this.rollouts.of(set);
    // The ledger that a person has discarded stays in the status until the next write.
    const isDiscarded = this.broken && this.broken.ledger === rollout?.status?.ledger && this.unreadable === undefined;
    while (rollout && isInPieces(rollout.status) && !this.saving && !isDiscarded) {
      const wasBroken = this.broken !== undefined;
      const isRead = world.lists.attach(rollout);
      if (isRead && !wasBroken) break;
      const { rollout: read, problem } = await waitFor(world, set, READING, world.lists.load(this.api, rollout));
      if (read !== rollout) world.rollouts.accept(read);
      // Standings that can't be read are written anew after the next plan.
      if (problem !== undefined) this.lists.pieces.forget();
      const isBroken = problem !== undefined && !world.lists.attach(read, ['ledger']);
      this.broken = isBroken ? { ledger: read.status?.ledger, problem } : undefined;
      if (this.unreadable !== undefined) this.lastKnown = undefined;
      rollout = this.rollouts.of(set);
      if (rollout?.status?.ledger === read.status?.ledger) break;
    }
    return this.load(set);
  }

  /** How much of the ledger and the standings the last write has sent. */
  get lastWriteBytes(): number {
    return this.lists.lastBytes;
  }

  /** The stored standings. Those that we have written ourselves are not decoded again. */
  standingsIn(status: RolloutStatus | undefined): SortedMap<ApplicationProgress> | undefined {
    const written = this.lists.lastStandings;
    return written && written.text === status?.standings ? written.entries : standingsOf(status);
  }

  /** Has the next write check that the pieces still exist. */
  refresh(): void {
    this.lists.pieces.forget();
  }

  /**
   * Returns the state to plan from. If the cluster holds a different state from the one that we last wrote, the
   * cluster's state wins. If that has pieces which have not been read, it fails, and the next reconcile reads them.
   */
  load(set: ApplicationSet): RolloutState {
    const rollout = this.rollouts.of(set);
    if (rollout) this.lastSpec = rollout.spec ?? {};
    this.lostWithCrd = this.world.rollouts.missing === true || (this.lostWithCrd && !rollout);
    const status = rollout?.status;
    if (!status || status === this.lastKnown || this.saving) return this.state;
    const ours =
      this.lastKnown &&
      status.ledger === this.lastKnown.ledger &&
      !status.lanes === !this.lastKnown.lanes &&
      canonical([status.release, status.earlierReleases]) ===
        canonical([this.lastKnown.release, this.lastKnown.earlierReleases]) &&
      (!status.earlierReleases || canonical(status.stages) === canonical(this.lastKnown.stages));
    if (!ours) {
      const problem = this.broken?.ledger === status.ledger ? this.broken?.problem : undefined;
      const isAtHand = !isInPieces(status, ['ledger']) || this.world.lists.attach(rollout, ['ledger']);
      if (!isAtHand && problem === undefined) throw new Error(OTHER_WRITER);
      ({ state: this.state, unreadable: this.unreadable } = storedStateOf(status, problem));
      this.lists.startFrom(listOf(LEDGER, status));
    }
    this.lastKnown = status;
    return this.state;
  }

  /** If the ApplicationSetRollout has been deleted, makes it anew, so that no plan is made while it can't exist. */
  async recreate(set: ApplicationSet, owner: OwnerReference): Promise<void> {
    if (this.lastSpec && !this.rollouts.of(set)) await this.ensure(set, owner);
  }

  /**
   * Resolves to a message if part of the stored state can't be read, which stops the rollout. If a person has set the
   * discard annotation to the token in that message, the unreadable part is dropped instead.
   */
  async checkReadable(set: ApplicationSet): Promise<string | undefined> {
    this.load(set);
    const rollout = this.rollouts.of(set);
    const token = rollout?.metadata.annotations?.[DISCARD_LEDGER_ANNOTATION];
    if (this.unreadable !== undefined) {
      if (rollout && token !== discardTokenOf(rollout)) return unreadableRollout(this.unreadable, rollout);
      [this.state, this.unreadable] = [withoutUnreadable(this.state), undefined];
    } else if (rollout && token !== undefined && token !== discardTokenOf(rollout)) {
      await this.rollouts.patch(rollout, { annotations: { [DISCARD_LEDGER_ANNOTATION]: null } });
    }
    return undefined;
  }

  /** Whether someone has changed the ApplicationSetRollout's spec since `read` was taken from the cache. */
  isEditedSince(set: ApplicationSet, read: ApplicationSetRollout | undefined): boolean {
    return read !== undefined && this.rollouts.of(set)?.metadata.generation !== read.metadata.generation;
  }

  /**
   * Writes the status that `build` returns, if it differs from the stored status. Resolves to the old and the new
   * status, or to undefined if nothing was written.
   */
  async save(
    set: ApplicationSet,
    owner: OwnerReference,
    build: (previous: RolloutStatus | undefined) => StatusDraft,
  ): Promise<{ previous?: RolloutStatus; status: RolloutStatus } | undefined> {
    const { deletionTimestamp } = set.metadata;
    const { lastKnown, lastWrite } = this;
    if (deletionTimestamp && !this.rollouts.of(set)) return undefined;
    this.saving = true;
    try {
      const rollout = await this.ensure(set, owner);
      const previous = rollout.status;
      const isKnown = previous?.ledger === lastKnown?.ledger && previous?.release?.id === lastKnown?.release?.id;
      if (previous && (!isKnown || (!lastKnown && isInPieces(previous)))) throw new Error(OTHER_WRITER);
      const draft = build(previous);
      const ledger = this.unreadable === undefined ? draft.ledger : previous?.ledger;
      const status = await this.lists.encode(rollout, { ...draft, ledger });
      if (previous && !mergePatch(previous, status)) return undefined;
      if (lastWrite && sameJson(status, lastWrite.sent) && sameJson(previous, lastWrite.stored)) return undefined;
      const stored = await this.rollouts.replaceStatus(rollout, status);
      [this.lastWrite, this.lastKnown] = [{ sent: status, stored: stored.status }, status];
      this.lists.stored(rollout, stored);
      return { previous, status };
    } catch (error) {
      await this.lists.failed(error, await this.rollouts.reread(set));
      throw error;
    } finally {
      this.saving = false;
    }
  }

  /**
   * Deletes the ApplicationSetRollout of a set that no longer uses RollingSync. While the deletion guard is on, it
   * resolves to false instead, since the ApplicationSetRollout may be an Application's last owner.
   */
  async remove(set: ApplicationSet): Promise<boolean> {
    const rollout = this.rollouts.of(set);
    [this.state, this.lastKnown, this.unreadable, this.lastSpec] = [NO_STATE, undefined, undefined, undefined];
    if (rollout && guardedSetOf(rollout)) return false;
    if (rollout) await this.rollouts.delete(rollout);
    return true;
  }

  /** Resolves to the ApplicationSetRollout, which is created if it is missing. */
  async ensure(set: ApplicationSet, owner: OwnerReference): Promise<ApplicationSetRollout> {
    try {
      return await this.rollouts.ensure(set, owner, this.lostWithCrd ? this.lastSpec : {});
    } catch (error) {
      // While a CRD is being deleted, the API server refuses new objects with 403 or 405. Afterwards it answers 404.
      this.lostWithCrd ||= !this.rollouts.of(set) && hasStatus(error, 403, 404, 405);
      throw error;
    }
  }
}
