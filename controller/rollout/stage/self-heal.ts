/**
 * Self-heal, which goes in the order of the stages too. What looks like drift may be a change that no revision shows, such as a
 * new image in a remote Kustomize base. So an Application is not healed while one of an earlier stage, with the same source, is
 * being healed or is failing from a sync.
 */
import type { QueryContext } from '../../lib/sorted-queries.ts';
import { isLive, type App, type Apps, type LiveApp } from '../application/app.ts';
import { isAccepted, isFresh } from '../application/comparison.ts';
import { showsBreakage } from '../application/failure.ts';
import { heal, markManifestsSuspect, type Repair } from '../application/patches.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import { isLeftAlone, lastSyncFailed, runs } from '../application/state.ts';
import { isBefore, stageOf } from '../topology/stages.ts';
import type { Lane } from './context.ts';

const FIRST_HEAL_MS = 2_000;
const LAST_HEAL_MS = 300_000;
/** Bad health that begins later than this after a self-heal is not put down to the self-heal. */
const AFTERMATH_MS = 3_600_000;

export class SelfHeal implements QueryContext {
  /** An answer that rests on the other Applications is never reused. */
  readonly identity = [];
  /** For each Application that waits: the name of the earlier Application that it waits for. */
  readonly waiting = new Map<string, string>();
  /** By source: the earliest Application that later ones must wait for. */
  private blockers?: Map<string, LiveApp>;

  constructor(
    private readonly all: Apps,
    private readonly lane: Lane,
  ) {}

  run(app: LiveApp): void {
    const { builder } = this.lane;
    const { live } = app;
    const repair = live.refreshing || live.operation?.running ? undefined : repairOf(app);
    if (!repair) return;
    const tries = recentTries(app, builder);
    const delay = Math.min(FIRST_HEAL_MS * 3 ** (tries - 1), LAST_HEAL_MS);
    if (tries > 0 && !builder.hasWaited(live.record.heal?.at, delay)) return;
    const blocker = this.blockerOf(app);
    if (blocker) this.waitFor(blocker, app);
    else if (!isFresh(app)) builder.refreshAfterOperation(app);
    else if (live.record.suspectManifests) builder.hardRefresh(app);
    else if (windowIsOpen(app, builder)) builder.add(app, heal(app, { ...repair, tries: tries + 1 }, builder.now));
  }

  /**
   * Say a remote base breaks dev, and prod is rendered with the same fault. Once the base is fixed and dev is Healthy, Argo CD still
   * has prod's broken manifests in its cache. So prod is marked now, and is rendered again before it is healed.
   */
  private waitFor(blocker: LiveApp, app: LiveApp): void {
    const { builder } = this.lane;
    this.waiting.set(app.name, blocker.name);
    if (!blocker.live.operation?.running && !isFresh(blocker)) builder.refreshAfterOperation(blocker);
    const unwell = blocker.live.health !== 'Healthy' || showsBreakage(blocker);
    if (unwell && !app.live.record.suspectManifests) builder.add(app, markManifestsSuspect(app));
  }

  private blockerOf(app: LiveApp): LiveApp | undefined {
    this.lane.builder.dontReuse();
    const blockers = (this.blockers ??= this.findBlockers());
    return app.goal.sourceKeys.map((key) => blockers.get(key)).find((other) => other && this.isEarlier(other, app));
  }

  private findBlockers(): Map<string, LiveApp> {
    const blockers = new Map<string, LiveApp>();
    for (const app of this.all.where(blocksLaterStages, this.lane.builder).values()) {
      for (const key of app.goal.sourceKeys) {
        const other = blockers.get(key);
        if (!other || this.isEarlier(app, other)) blockers.set(key, app);
      }
    }
    return blockers;
  }

  private isEarlier(a: App, b: App): boolean {
    return isBefore(stageOf(this.lane.stages, a), stageOf(this.lane.stages, b));
  }
}

function recentTries({ live }: LiveApp, builder: PlanBuilder): number {
  const last = live.record.heal;
  return last && !builder.hasCome(last.at + 2 * LAST_HEAL_MS) ? last.tries : 0;
}

function windowIsOpen({ live }: LiveApp, builder: PlanBuilder): boolean {
  const window = builder.syncWindowOf(live);
  if (!window.open && window.opensAt !== undefined) builder.wakeUpAt(window.opensAt);
  return window.open;
}

/** Only its first self-heal goes ahead of later stages, or a field that never settles would keep them waiting for good. */
function blocksLaterStages(app: App, builder: PlanBuilder): app is LiveApp {
  if (!isLive(app)) return false;
  const { live, exemption } = app;
  if (live.deleting || (exemption !== undefined && exemption !== 'RolledBack')) return false;
  const goesFirst = !live.operation?.running && repairOf(app) !== undefined && recentTries(app, builder) === 0;
  return mayBeBrokenBySync(app) || (goesFirst && windowIsOpen(app, builder));
}

function mayBeBrokenBySync(app: LiveApp): boolean {
  const { operation, health, healthSince = 0 } = app.live;
  if (lastSyncFailed(app.state) || operation?.failing) return true;
  if (!operation || operation.effect === 'none') return false;
  const wasRelease = operation.effect === 'full' && !operation.byHand;
  if (wasRelease) return health === 'Degraded' && app.progress !== 'passed';
  if (operation.running || !isFresh(app)) return true;
  return (health === 'Degraded' || health === 'Progressing') && healthSince - (operation.at ?? 0) < AFTERMATH_MS;
}

/**
 * What self-heal would sync. It acts only on a comparison with a version that the Application runs, since against any other, drift
 * can't be told from a change that is held back. It never prunes: a removal is part of a release, and goes out with its hooks.
 */
function repairOf({ live, goal, state }: LiveApp): Omit<Repair, 'tries'> | undefined {
  const { status, version, differing } = live.comparison;
  if (!goal.automation.selfHeal || status !== 'OutOfSync' || version === undefined) return undefined;
  if (lastSyncFailed(state) || state.resync || isLeftAlone(state, goal.version) || !runs(state, version))
    return undefined;
  const resources = differing.filter((resource) => !isAccepted(resource, goal));
  return resources.length > 0 ? { version, resources } : undefined;
}
