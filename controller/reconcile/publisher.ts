import { APPLICATION_SETS, type ApplicationSet, type ApplicationSetStatus } from '../api/applicationset.ts';
import { messageOf } from '../api/errors.ts';
import { canonical } from '../api/json.ts';
import { apiVersionOf, type OwnerReference } from '../api/kubernetes.ts';
import { ROLLOUTS, type ApplicationSetRollout, type RolloutStatus } from '../api/rollout.ts';
import { mergePatch } from '../applications/merge-patch.ts';
import { controllerOf } from '../applications/observed.ts';
import { hasStatus, type KubeApi, type ObjectRef } from '../kube/api.ts';
import type { Ledger } from '../rollout/memory.ts';
import type { RolloutState } from '../rollout/planner.ts';
import { pastRelease } from '../rollout/release.ts';
import { announce, say } from './announcements.ts';
import { decodeLedger, encodeLedger } from './ledger.ts';
import { notify } from './notifications.ts';
import type { Outcome } from './outcome.ts';
import { Pace } from './pace.ts';
import { rolloutStatusOf } from './rollout-status.ts';
import { setStatusOf } from './set-status.ts';
import { keyOf, type World } from './world.ts';

export const NO_STATE: RolloutState = { ledger: new Map(), history: [] };

const RETRY_MS = 1_000;

/** The one writer of a set's two statuses, and the keeper of the state that one of them stores. */
export class Publisher {
  private state = NO_STATE;
  /** The stored status that `state` continues. */
  private stored?: RolloutStatus;
  private encoded?: { ledger: Ledger; text: string };
  private readonly rolloutPace = new Pace();
  private readonly setPace = new Pace();

  constructor(
    private readonly world: World,
    private readonly api: KubeApi,
  ) {}

  /** The state to plan from. What the cluster holds wins whenever it is not what we last wrote. */
  load(set: ApplicationSet): RolloutState {
    const status = this.rolloutOf(set)?.status;
    if (!status || status === this.stored || this.rolloutPace.writing) return this.state;
    const ours = status.ledger === this.stored?.ledger && canonical(status.release) === canonical(this.stored?.release);
    if (!ours) {
      const ledger = decodeLedger(status.ledger);
      const { release, history, paused, holds } = status;
      // Without its ledger a release can't go on. It joins the history, so that its id is not used again.
      const lost = release ? [pastRelease(release, undefined, this.world.now())] : [];
      this.state = ledger
        ? { release, ledger, history, paused, holds }
        : { ...NO_STATE, history: [...lost, ...history], paused, holds };
      this.encoded = ledger && { ledger, text: status.ledger ?? '' };
    }
    this.stored = status;
    return this.state;
  }

  get halt(): string | undefined {
    return this.stored?.phase === 'Halted' ? this.stored.message : undefined;
  }

  /** Takes a plan's state as ours. One that must be stored first is ours only once that has succeeded. */
  async commit(set: ApplicationSet, owner: OwnerReference, outcome: Outcome, state: RolloutState): Promise<void> {
    if (outcome.plan?.storeFirst) await this.writeRollout(set, owner, outcome, state);
    this.state = state;
  }

  /** Resolves to when it has more to write. */
  async publish(set: ApplicationSet, owner: OwnerReference, outcome: Outcome): Promise<number> {
    const { verdict, plan, fault, warnings, size } = outcome;
    const now = this.world.now();
    const cause = verdict?.phase === 'Progressing' ? '' : verdict?.reason;
    const standing = [set.metadata.generation, verdict?.phase, cause, fault?.reason].join();
    const news = [standing, this.state.release?.id, plan?.step, warnings.length, outcome.followed].join();
    const setDue = this.publishSet(set, outcome, standing);
    const urgent = this.rolloutPace.isNews(news);
    if (!urgent && this.rolloutPace.putsOff()) return setDue;
    const rolloutDue = this.rolloutPace.defer(news, Math.min(250 + size, 10_000), now);
    if (rolloutDue === undefined) {
      const write = this.writeRollout(set, owner, outcome, this.state);
      // No pass waits for mere progress, since the next may have a step to open. If it fails, the next writes and reports.
      if (urgent) await write;
      else this.rolloutPace.inBackground(write, () => this.world.wake(keyOf(set.metadata), 0));
    }
    return Math.min(rolloutDue ?? Infinity, setDue, this.rolloutPace.recheckAt(now), this.setPace.recheckAt(now));
  }

  private rolloutOf({ metadata: { namespace = '', name } }: ApplicationSet): ApplicationSetRollout | undefined {
    return this.world.rollouts.get(namespace, name);
  }

  private async writeRollout(
    set: ApplicationSet,
    owner: OwnerReference,
    outcome: Outcome,
    state: RolloutState,
  ): Promise<void> {
    const { namespace = '', name } = set.metadata;
    const ref = { resource: ROLLOUTS, namespace, name };
    const { verdict } = outcome;
    if (this.rolloutPace.writing) await this.rolloutPace.writing;
    const basis = this.stored;
    try {
      if (!verdict) {
        await this.removeRollout(set, ref);
        return;
      }
      if (set.metadata.deletionTimestamp && !this.rolloutOf(set)) return;
      const rollout = await this.ownedRollout(set, owner, ref);
      const previous = rollout.status;
      if (previous && (previous.ledger !== basis?.ledger || previous.release?.id !== basis?.release?.id)) {
        throw new Error('another writer has changed the ApplicationSetRollout');
      }
      const status = rolloutStatusOf({
        set,
        outcome: { ...outcome, verdict },
        state,
        ledger: this.encode(state),
        previous,
        now: this.world.now(),
      });
      if (previous && !mergePatch(previous, status)) return;
      this.world.rollouts.accept(await this.api.replace({ ...ref, subresource: 'status' }, { ...rollout, status }));
      this.stored = status;
      this.rolloutPace.succeeded();
      announce(this.world, set, previous, status);
      notify(this.world, set, outcome.policy, previous, status);
    } catch (error) {
      this.rolloutPace.failed(error, this.world.now());
      this.rolloutPace.forget();
      const live = await this.api.get<ApplicationSetRollout>(ref).catch(() => undefined);
      if (live) this.world.rollouts.accept(live);
      throw error;
    }
  }

  private encode({ release, ledger }: RolloutState): string | undefined {
    if (!release) return undefined;
    if (this.encoded?.ledger !== ledger) this.encoded = { ledger, text: encodeLedger(ledger) };
    return this.encoded.text;
  }

  private async ownedRollout(
    set: ApplicationSet,
    owner: OwnerReference,
    ref: ObjectRef,
  ): Promise<ApplicationSetRollout> {
    const cached = this.rolloutOf(set);
    if (cached && (controllerOf(cached.metadata)?.uid === owner.uid || set.metadata.deletionTimestamp)) return cached;
    const { namespace, name } = set.metadata;
    const ownerReferences = [owner];
    const rollout = await (cached
      ? this.api.patch<ApplicationSetRollout>(ref, { metadata: { ownerReferences } })
      : this.api.create<ApplicationSetRollout>(ROLLOUTS, {
          apiVersion: apiVersionOf(ROLLOUTS),
          kind: ROLLOUTS.kind,
          metadata: { namespace, name, ownerReferences },
          spec: {},
        }));
    this.world.rollouts.accept(rollout);
    return rollout;
  }

  private async removeRollout(set: ApplicationSet, ref: ObjectRef): Promise<void> {
    const uid = this.rolloutOf(set)?.metadata.uid;
    [this.state, this.stored] = [NO_STATE, undefined];
    if (uid === undefined) return;
    await this.api.delete(ref, { uid });
    this.world.rollouts.forget(ref.namespace ?? '', ref.name, uid);
  }

  /** A large set's status takes the API server long to store, so no pass waits for it. */
  private publishSet(stale: ApplicationSet, outcome: Outcome, news: string): number {
    const { world } = this;
    if (world.settings.onlyManaged || outcome.verdict?.reason === 'CompetingController') return Infinity;
    if (this.setPace.putsOff()) return Infinity;
    const due = this.setPace.defer(news, Math.min(250 + 5 * outcome.size, 30_000), world.now());
    const set = world.sets.get(stale.metadata.namespace ?? '', stale.metadata.name);
    if (due !== undefined || !set) return due ?? Infinity;
    const status = setStatusOf(set, outcome, world.settings.maxResourcesStatusCount, world.now());
    const patch = mergePatch(set.status ?? {}, status);
    // Older CRDs drop these two, and neither changes unless a list or a condition does.
    if (patch && Object.keys(patch).some((field) => field !== 'health' && field !== 'resourcesCount')) {
      this.setPace.inBackground(this.writeSet(set, patch, status, outcome), (failed) =>
        world.wake(keyOf(set.metadata), failed ? RETRY_MS : 0),
      );
    }
    return Infinity;
  }

  private async writeSet(
    set: ApplicationSet,
    patch: object,
    status: ApplicationSetStatus,
    outcome: Outcome,
  ): Promise<void> {
    const { namespace, name, resourceVersion } = set.metadata;
    try {
      const ref = { resource: APPLICATION_SETS, namespace, name, subresource: 'status' } as const;
      // The version keeps a write that got no answer from landing on a later one.
      this.world.sets.accept(await this.api.patch(ref, { metadata: { resourceVersion }, status: patch }));
      this.setPace.succeeded();
      const trouble = status.conditions?.find(
        ({ type, status }) => (type === 'ResourcesUpToDate' && status === 'False') || type === 'InvalidRolloutConfig',
      );
      const told = set.status?.conditions?.some(({ message }) => message === trouble?.message);
      if (trouble && !told && !outcome.verdict)
        say(this.world, set, 'Warning', outcome.fault?.reason ?? trouble.reason, trouble.message);
    } catch (error) {
      this.setPace.failed(error, this.world.now());
      const level = hasStatus(error, 404, 409) ? 'debug' : 'warn';
      this.world.log[level]("Cannot write the set's status", {
        applicationset: keyOf(set.metadata),
        error: messageOf(error),
      });
      throw error;
    }
  }
}
