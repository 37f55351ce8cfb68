import { setTimeout as sleep } from 'node:timers/promises';
import { hasItsLanesName, LANE_ROLLOUTS, type LaneRollout } from '../api/lane.ts';
import { Informer } from '../kube/informer.ts';
import { keyOf, type LaneCache } from '../reconcile/world/world.ts';
import type { Watching } from './own-kinds.ts';

const CHECK_EVERY_MS = 200;

/** Caches LaneRollouts by their set. An installation without lanes needs neither their CRD nor the right to list them. */
export class LaneRollouts implements LaneCache {
  readonly informer: Informer<LaneRollout, LaneRollout>;
  private readonly bySet = new Map<string, Map<string, LaneRollout>>();
  private isListed = false;

  constructor(
    { namespace, ...watching }: Watching,
    onChange: (previous: LaneRollout | undefined, next: LaneRollout | undefined) => void,
  ) {
    this.informer = new Informer<LaneRollout, LaneRollout>({
      ...watching,
      query: { resource: LANE_ROLLOUTS, namespace },
      project: (raw) =>
        hasItsLanesName(raw) ? { ...raw, metadata: { ...raw.metadata, managedFields: undefined } } : undefined,
      onChange: (previous, next) => {
        if (previous) this.bySet.get(setKeyOf(previous))?.delete(previous.spec.lane);
        if (previous && this.bySet.get(setKeyOf(previous))?.size === 0) this.bySet.delete(setKeyOf(previous));
        if (next)
          this.bySet.set(
            setKeyOf(next),
            (this.bySet.get(setKeyOf(next)) ?? new Map<string, LaneRollout>()).set(next.spec.lane, next),
          );
        onChange(previous, next);
      },
    });
  }

  get missing(): boolean {
    return this.informer.missing;
  }

  async start(): Promise<void> {
    const { informer } = this;
    // The informer keeps trying for good, so its failures must be looked for.
    while (!this.isListed) {
      this.isListed = await Promise.race([
        informer.start().then(() => true),
        sleep(CHECK_EVERY_MS, false, { ref: false }),
      ]);
      const { failure } = informer.freshness;
      if (!this.isListed && failure) throw new Error(`${failure}. Lanes need this version's roles.`);
    }
    if (this.missing) {
      const { plural, group } = LANE_ROLLOUTS;
      throw new Error(`the cluster lacks the CRD ${plural}.${group}, so the rollout holds. Apply this version's CRDs.`);
    }
  }

  get(namespace: string, name: string): LaneRollout | undefined {
    return this.informer.get(namespace, name);
  }

  of(namespace: string, set: string): LaneRollout[] {
    return [...(this.bySet.get(keyOf({ namespace, name: set }))?.values() ?? [])];
  }

  accept(raw: LaneRollout): void {
    this.informer.accept(raw);
  }

  forget(namespace: string, name: string, uid: string): void {
    this.informer.forget(namespace, name, uid);
  }
}

export function setKeyOf({ metadata: { namespace }, spec }: LaneRollout): string {
  return keyOf({ namespace, name: spec.applicationSet });
}
