/** Finds the rollout that a caller may see: that of the one Application which Argo CD has authorised. */
import { controllerOf, type Observed } from '../../argocd/application/observed.ts';
import type { SetRef } from '../controls/control.ts';
import { keyOf } from '../dashboard/protocol.ts';
import { PAUSE_FACTOR } from '../dashboard/streams.ts';
import { isOfEarlierSet } from '../lookup/ownership.ts';
import { standingsIn, unselectedIn } from '../lookup/standings.ts';
import { lookOf } from '../view/alerts.ts';
import type { SetReader } from '../view/reader.ts';
import { pick } from './allow-list.ts';
import { projectOf, type Rules, type WholeSet } from './audience.ts';
import type { Caller } from './caller.ts';
import type { RolloutOfApplication } from './protocol.ts';
import { ShownSet } from './shown-set.ts';

/** A view that took less time than this to build is built again after every change. */
const CHEAP_MS = 50;

type Reader = Pick<SetReader, 'view' | 'laneViews' | 'childrenOf' | 'childNamed' | 'objectsOf'>;

interface Snapshot {
  whole: WholeSet;
  byProject: Map<string, ShownSet>;
}

export class Rollouts {
  private readonly snapshots = new WeakMap<WholeSet['view'], Snapshot>();
  /** Those of large sets, for a while. Otherwise calls about a busy set could keep the process building its views. */
  private readonly kept = new Map<string, Snapshot>();

  constructor(
    private readonly reader: Reader,
    private readonly servesNamespace: (namespace: string) => boolean,
    private readonly rules: Rules,
  ) {}

  /** A control needs the newest. To look, one that is a moment old will do. */
  of({ namespace, name, project }: Caller['application'], age: 'newest' | 'recent' = 'recent'): ShownSet | undefined {
    const live = this.servesNamespace(namespace) ? this.reader.childNamed(namespace, name) : undefined;
    if (!live || projectOf(live) !== project) return undefined;
    const ref = { namespace, name: live.setName };
    if (!this.isGenerated(live, ref)) return undefined;
    const snapshot = (age === 'recent' ? this.kept.get(keyOf(ref)) : undefined) ?? this.snapshotOf(ref);
    if (snapshot?.whole.view.reportedBy !== 'ApplicationSetRollout') return undefined;
    const shown = snapshot.byProject.get(project) ?? new ShownSet(project, snapshot.whole, this.rules);
    snapshot.byProject.set(project, shown);
    return shown;
  }

  /**
   * Whoever may create an Application can give it any owner, labels and annotations. Only the controller writes the
   * rollout's status, so that must list the Application too.
   */
  private isGenerated({ name, metadata }: Observed, ref: SetRef): boolean {
    const { set, rollout } = this.reader.objectsOf(ref);
    if (!set || !rollout?.status || isOfEarlierSet(rollout, set)) return false;
    const owner = controllerOf(metadata);
    // The Applications of a deleted set lose their owner.
    const isOwned = owner ? owner.uid === set.metadata.uid : set.metadata.deletionTimestamp !== undefined;
    return isOwned && (standingsIn(rollout.status).has(name) || unselectedIn(rollout.status).has(name));
  }

  private snapshotOf(ref: SetRef): Snapshot | undefined {
    const startedAt = performance.now();
    const [view, { set }] = [this.reader.view(ref), this.reader.objectsOf(ref)];
    if (!view || !set) return undefined;
    const snapshot = this.snapshots.get(view) ?? {
      whole: { set, view, lanes: this.reader.laneViews(ref), children: this.reader.childrenOf(ref) },
      byProject: new Map<string, ShownSet>(),
    };
    this.snapshots.set(view, snapshot);
    const tookMs = performance.now() - startedAt;
    if (tookMs > CHEAP_MS) {
      this.kept.set(keyOf(ref), snapshot);
      setTimeout(() => this.kept.delete(keyOf(ref)), PAUSE_FACTOR * tookMs).unref();
    }
    return snapshot;
  }
}

export function rolloutOfApplication(shown: ShownSet, name: string): RolloutOfApplication | undefined {
  const { lane } = shown.whole.view.applications.find((one) => one.name === name) ?? {};
  const view = shown.view(lane);
  const application = view?.applications.find((one) => one.name === name);
  if (!view || !application) return undefined;
  return {
    set: pick(view, 'namespace', 'name'),
    ...pick(view, 'lane', 'step', 'phase', 'reason', 'message', 'paused'),
    steps: view.steps.length,
    look: lookOf(view),
    application: pick(application, 'step', 'state', 'reason', 'message'),
  };
}
