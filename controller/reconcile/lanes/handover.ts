/**
 * What a set's reconcile hands to its lanes. A lane runs only on what the set's last reconcile has checked, so once a person edits
 * the set, its policy or its controls, the lanes stand still until the set has been reconciled again.
 */
import type { Generation } from '../../api/generation.ts';
import { apiVersionOf, type OwnerReference } from '../../api/kubernetes.ts';
import { ROLLOUTS, type ApplicationSetRollout, type RolloutSpec } from '../../api/rollout.ts';
import { areSame, canonical } from '../../lib/json.ts';
import { controlsInLane } from '../../rollout/lanes/controls.ts';
import { isEmptyEntry } from '../../rollout/lanes/empty-entries.ts';
import { specOf, withPauseAndHolds } from '../../rollout/release/pause-and-holds.ts';
import type { LaneRequest } from '../lane/lane-reconciler.ts';
import type { AmongLanes } from '../lane/plan-runner.ts';
import type { StateStore } from '../state/state-store.ts';
import { keyOf, type World } from '../world/world.ts';
import type { Lane } from './lane.ts';
import type { Layout } from './layout.ts';
import { droppedIn } from './set-wide.ts';
import type { SharedGenerators } from './shared-generators.ts';

interface HandoverParts {
  world: World;
  generators: SharedGenerators;
  layout: () => Layout;
  lanes: ReadonlyMap<string, Lane>;
  /** The set's own. */
  store: StateStore;
}

interface Checked {
  request: LaneRequest;
  /** The set's ApplicationSetRollout, and the controls in it. */
  rollout: ApplicationSetRollout;
  controls: RolloutSpec;
}

export class Handover {
  private checked?: Checked;
  /** All that every lane's plan depends on, as the lanes were last woken for it. */
  private inputs?: unknown[];

  constructor(private readonly parts: HandoverParts) {}

  suspend(): void {
    [this.checked, this.inputs] = [undefined, undefined];
  }

  wakeAllNextTime(): void {
    this.inputs = undefined;
  }

  /** Wakes the lanes for which something has changed. */
  letLanesRun(
    request: LaneRequest,
    rollout: ApplicationSetRollout,
    generation: Generation,
    namesAreChecked: boolean,
  ): void {
    const { world, layout, lanes, store } = this.parts;
    const { checked: before } = this;
    const { config, set } = request;
    // The notes on a change are spent once the set's status has it, and a lane may come later.
    const controls = before && hasSameSpec(before.rollout, rollout) ? before.controls : specOf(rollout);
    store.state = withPauseAndHolds(store.state, controls, { now: world.now(), namesAreChecked });
    const annotations = canonical(set.metadata.annotations);
    const { version, size } = layout();
    const inputs = [config, annotations, generation, layout(), version, size, controls, request.awaitedSince()];
    const isNews = !areSame(inputs, this.inputs);
    [this.checked, this.inputs] = [{ request, rollout, controls }, inputs];
    for (const lane of lanes.values()) {
      lane.isLocked = false;
      lane.noteGenerated();
      if (before && config !== before.request.config) lane.lookForCommits();
      if (isNews || lane.reconciler.last?.followsOtherLanes) lane.wake();
    }
  }

  /** Returns nothing while the lanes must stand still. */
  requestFor(lane: Lane): LaneRequest | undefined {
    const { world, lanes, store } = this.parts;
    const { checked } = this;
    if (!checked) return undefined;
    const { request, rollout } = checked;
    const { namespace = '', name } = rollout.metadata;
    const isOutdated = (): boolean => {
      const live = world.rollouts.get(namespace, name);
      // No lane runs while the set has a release of its own: see `regrouper.ts`.
      return (
        !this.checked || !hasSameSpec(rollout, live) || live?.status?.release !== undefined || request.isOutdated()
      );
    };
    if (isOutdated()) {
      this.wakeAllNextTime();
      // A status write of its own that lands late does not wake the set.
      world.wake(keyOf(rollout.metadata), 0);
      return undefined;
    }
    return {
      ...request,
      isOutdated,
      owner: referenceTo(rollout),
      laneCount: lanes.size,
      controlsOf: (own) => controlsInLane(specOf(own), this.concerning(lane, checked.controls), store.state.pause),
      amongLanes: () => this.amongLanes(lane, checked),
      warnings: () => [],
    };
  }

  /** A hold or a confirmed deletion is recorded only in the lanes that it concerns. */
  private concerning({ name, reconciler }: Lane, controls: RolloutSpec): RolloutSpec {
    const layout = this.parts.layout();
    const hasDropped = Boolean(reconciler.last?.findings.diff.dropped.length);
    return {
      ...controls,
      holds: controls.holds?.filter(({ application = '' }) => (layout.laneOf(application) ?? name) === name),
      requests: controls.requests?.filter(({ action }) => hasDropped && action === 'ApproveDeletions'),
    };
  }

  private amongLanes(asking: Lane, { request, controls }: Checked): AmongLanes | undefined {
    const { world, generators, lanes } = this.parts;
    const layout = this.parts.layout();
    const { generation } = generators.newest ?? {};
    if (!generation) return undefined;
    const laneWith = (name: string): Lane | undefined => lanes.get(layout.laneOf(name) ?? '');
    const diff = droppedIn(generation, layout, request, world);
    const states = { get: (name: string) => laneWith(name)?.reconciler.store.state.ledger.get(name) };
    const isStillGenerated = (name: string): boolean => {
      const state = states.get(name);
      return state !== undefined && !isEmptyEntry(state) && laneWith(name)?.isFrozen(request) === true;
    };
    const deletion = diff && { diff: { ...diff, isStillGenerated }, states, requests: controls.requests };
    return {
      ...{ generation, placement: layout, deletion },
      frozen: generation.errors.length > 0 && asking.generators.isFrozen ? asking.generators.whole : undefined,
      isInOtherLane: (name) => (laneWith(name) ?? asking) !== asking,
      wantedSpecOf: (name) => laneWith(name)?.reconciler.planner.wantedSpecOf(name),
      isUnplanned: (name) => laneWith(name) !== asking && laneWith(name)?.isPlannedFor(generation, asking) === false,
    };
  }
}

function hasSameSpec({ metadata }: ApplicationSetRollout, other: ApplicationSetRollout | undefined): boolean {
  return metadata.uid === other?.metadata.uid && metadata.generation === other?.metadata.generation;
}

export function referenceTo({ metadata: { name, uid = '' } }: ApplicationSetRollout): OwnerReference {
  return { apiVersion: apiVersionOf(ROLLOUTS), kind: ROLLOUTS.kind, name, uid, controller: true };
}
