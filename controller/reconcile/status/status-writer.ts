import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import type { OwnerReference } from '../../api/kubernetes.ts';
import type { Warning } from '../../api/rollout.ts';
import type { KubeApi } from '../../kube/api.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { excerpt } from '../../lib/text.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import type { Report } from '../../rollout/status/report.ts';
import type { Verdict } from '../../rollout/status/verdict.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import type { StateStore } from '../state/state-store.ts';
import { rolloutWriteWait, waitFor } from '../world/waits.ts';
import { keyOf, rolloutRefIn, type Wait, type World } from '../world/world.ts';
import { DegradedCauses } from './degraded-causes.ts';
import { recordEvent, reportStatusChange } from './events.ts';
import type { StatusInput } from './input.ts';
import { notify } from './notifications.ts';
import { ReleaseInfo } from './release-info.ts';
import { rolloutStatusOf } from './rollout-status.ts';
import { SetStatusWriter } from './set-status-writer.ts';
import { StatusThrottle } from './throttle.ts';

const noChildren: StatusInput['children'] = () => SortedMap.from();

/** The rate at which progress updates may write to etcd: the more a write changed, the longer the pause after it. */
const BYTES_PER_MS = 60;

/** Writes the statuses of a set and of its ApplicationSetRollout: a change of phase or step at once, and mere progress less often. */
export class StatusWriter {
  /** Set while reconciles end with an error. The ApplicationSet's status shows it until a reconcile succeeds. */
  failure?: Pick<Report, 'verdict' | 'fault'>;
  private readonly isLane: boolean;
  /** Progress updates come this many times less often, as when a set's lanes share its rate. */
  slowdown = 1;
  private readonly throttle = new StatusThrottle();
  /** Absent for a lane. */
  private readonly setStatus?: SetStatusWriter;
  private readonly releaseInfo: ReleaseInfo;
  private readonly causes: DegradedCauses;

  constructor(
    private readonly world: World,
    api: KubeApi,
    private readonly store: StateStore,
  ) {
    this.isLane = world.lane !== undefined;
    this.setStatus = world.lane ? undefined : new SetStatusWriter(world, api);
    this.releaseInfo = new ReleaseInfo(world);
    this.causes = new DegradedCauses(world);
  }

  /** Resolves to the time at which it should be called again. */
  async publish(set: ApplicationSet, owner: OwnerReference, input: StatusInput): Promise<number> {
    const { throttle, store } = this;
    const now = this.world.now();
    const ofSet = { ...this.causes.explain(set, input), ...this.failure };
    const setDue = this.setStatus?.publish(set, ofSet, headlineOf(set, ofSet)) ?? Infinity;
    const headline = [
      headlineOf(set, input),
      store.state.release?.id,
      input.progress?.step,
      input.progress?.steps.map(({ wave }) => wave).join(),
      input.progress?.severalReleases && input.progress.steps.map(({ release, queued }) => [release, queued]).join(),
      store.state.lanes?.worst,
      input.warnings.length,
      input.observedGeneration,
    ].join();
    const urgent = throttle.isUrgent(headline);
    if (!urgent && throttle.mustWait()) return setDue;
    const intervalMs = Math.min(this.slowdown * (250 + Math.floor(store.lastWriteBytes / BYTES_PER_MS)), 10_000);
    const rolloutDue = throttle.defer(headline, intervalMs, now);
    if (rolloutDue === undefined) {
      // Mere progress is written in the background, since the next reconcile may have a stage to open. If that write
      // fails, the next write is urgent.
      if (urgent) await this.writeRollout(set, owner, input, store.state);
      else
        throttle.inBackground(this.save(set, owner, input, store.state), () => this.world.wake(keyOf(set.metadata), 0));
    }
    // The call for the set's status comes when both are due. Otherwise each call would put one of them off, and so ask for another.
    const due = rolloutDue === undefined ? Math.max(setDue, now + intervalMs) : Math.min(setDue, rolloutDue);
    return Math.min(due, throttle.recheckAt(now));
  }

  /** Resolves once no status is being written in the background. */
  async idle(set: ApplicationSet): Promise<void> {
    const { writing } = this.throttle;
    if (writing) await waitFor(this.world, set, rolloutWriteWait(this.world, set), writing);
  }

  /**
   * Says what a reconcile is waiting for, in the background, and leaves the rest of both statuses as it is. The next call
   * of `publish` removes it. The object whose write is awaited is left alone, or that write would end in a conflict.
   */
  publishWait(set: ApplicationSet, owner: OwnerReference, { wantsRollout }: SetConfig, { what, writes }: Wait): void {
    const { world, throttle, store } = this;
    const message = `The controller is waiting for ${excerpt(what)}. The set goes on after an answer or a timeout.`;
    const warning = { reason: 'WaitingForAnswer', message } satisfies Warning;
    recordEvent(world, set, 'Warning', warning.reason, message);
    if (writes !== APPLICATION_SETS) this.setStatus?.addCondition(set, warning);
    if (writes === rolloutRefIn(world, set.metadata).resource || !wantsRollout || throttle.writing) return;
    const verdict = { phase: 'Progressing', ...warning } as const;
    const input = { verdict, warnings: [warning], unselected: [], size: 0, children: noChildren };
    const write = store.save(set, owner, (previous) =>
      previous
        ? { ...previous, warnings: [warning, ...previous.warnings.filter(({ reason }) => reason !== warning.reason)] }
        : rolloutStatusOf({ set, input, state: store.state, previous, now: world.now(), isLane: this.isLane }),
    );
    throttle.forget();
    throttle.inBackground(
      write.then(
        () => undefined,
        (error: unknown) => throttle.failed(error, world.now()),
      ),
      () => world.wake(keyOf(set.metadata), 0),
    );
  }

  /** Writes the ApplicationSetRollout's status at once, with this state in it. */
  writeRollout(set: ApplicationSet, owner: OwnerReference, input: StatusInput, state: RolloutState): Promise<void> {
    return waitFor(this.world, set, rolloutWriteWait(this.world, set), this.save(set, owner, input, state));
  }

  /** Stores a state that no plan has made, as when lanes change. Nothing has happened to a release, so nothing is announced. */
  async replaceState(set: ApplicationSet, owner: OwnerReference, verdict: Verdict, state: RolloutState): Promise<void> {
    const { world, store, throttle } = this;
    await this.idle(set);
    throttle.forget();
    const input = { verdict, warnings: [], unselected: [], size: 0, children: noChildren };
    const write = store.save(set, owner, (previous) => ({
      ...rolloutStatusOf({ set, input, state, previous, now: world.now(), isLane: this.isLane }),
      // After a restart, only this warning says that a snapshot which the status names has yet to be stored.
      warnings:
        (state.storedReleases && previous?.warnings.filter(({ reason }) => reason === 'ReleaseNotStored')) ?? [],
      ...{ policy: previous?.policy, policySteps: previous?.policySteps, controller: world.controller },
      observedSetGeneration: undefined,
    }));
    await waitFor(world, set, rolloutWriteWait(world, set), write);
    store.state = state;
  }

  private async save(
    set: ApplicationSet,
    owner: OwnerReference,
    planned: StatusInput,
    state: RolloutState,
  ): Promise<void> {
    const { world, throttle, releaseInfo, causes } = this;
    if (throttle.writing) await throttle.writing;
    releaseInfo.update(set, state, planned);
    const input = causes.explain(set, planned);
    const { verdict } = input;
    try {
      if (!verdict) {
        if (!(await this.store.remove(set))) throttle.forget();
        return;
      }
      const invalid = verdict.reason === 'InvalidPolicy' ? input.policy : undefined;
      const saved = await this.store.save(set, owner, (previous) => ({
        ...rolloutStatusOf({
          set,
          input: { ...input, verdict },
          state,
          previous,
          now: world.now(),
          isLane: this.isLane,
        }),
        revisionInfo: releaseInfo.statusOf(state),
        controller: world.controller,
        invalidPolicy: invalid && { namespace: invalid.namespace, version: invalid.version },
      }));
      if (!saved) return;
      throttle.succeeded();
      reportStatusChange(world, set, saved.previous, saved.status);
      // A notification can wait for a cause that the status does not have yet, so it starts from the planner's message.
      const status = { ...saved.status, message: planned.verdict?.message ?? verdict.message };
      notify(world, set, input, saved.previous, status, async (message, release) => {
        const details = await Promise.all([causes.forNotice(set, message), releaseInfo.forNotice(state, release)]);
        return { message: details[0], revisionInfo: details[1] };
      });
    } catch (error) {
      throttle.failed(error, world.now());
      throttle.forget();
      throw error;
    }
  }
}

/** The important parts of a status. When the headline changes, the status is written at once. */
function headlineOf({ metadata }: ApplicationSet, { verdict, fault }: Report): string {
  return [
    metadata.generation,
    verdict?.phase,
    verdict?.phase === 'Progressing' ? '' : verdict?.reason,
    fault?.reason,
  ].join();
}
