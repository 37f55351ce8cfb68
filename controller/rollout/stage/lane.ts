/**
 * Plans the writes of one lane. Each stage is on a release of its own, and each release has at most one open stage. So if dev is
 * on release 3 while qa and prod are on release 2, then dev is open, and so is qa or prod.
 */
import { isLive, type App } from '../application/app.ts';
import type { TargetRelease } from '../release/release.ts';
import type { LaneContext, LaneInput } from './context.ts';
import { maintain } from './maintain.ts';
import { findPosition, type ReleasePosition } from './position.ts';
import { withAwaitedChange } from './prerequisites.ts';
import { unprovenBefore } from './proof.ts';
import { schedulePromotions, scheduleRelease, scheduleRollback } from './schedule.ts';
import { SelfHeal } from './self-heal.ts';

export interface LanePlan extends LaneContext {
  /** One for each release that a stage is on, in the order of the stages. */
  positions: ReleasePosition[];
  /** The Applications of all stages. */
  apps: App[];
  /** For each Application whose self-heal waits: the Application of an earlier stage that it waits for. */
  selfHealWaits: ReadonlyMap<string, string>;
}

export function planLane(input: LaneInput): LanePlan {
  const lane: LaneContext = { ...input, waits: new Map(), started: new Set(), creations: new Set() };
  const releases = new Set(lane.stages.map(({ release }) => release));
  const positions = [...releases].map((release) => findPosition(release, lane));
  const apps = positions.flatMap((position) => position.apps);

  schedulePromotions(apps, lane);
  for (const position of positions) scheduleOpenStage(position, lane);
  const selfHeal = new SelfHeal(apps, lane);
  for (const position of positions) {
    const maintenance = { lane, open: position.open, selfHeal };
    for (const app of position.apps) if (isLive(app)) maintain(app, maintenance);
  }
  const noted = apps.map((app) => withAwaitedChange(app, lane));
  return { ...lane, positions, apps: noted, selfHealWaits: selfHeal.waiting };
}

function scheduleOpenStage({ release, open, apps, unknownStage }: ReleasePosition, lane: LaneContext): void {
  if (!open) return;
  if (release.mode !== 'forward') scheduleRollback(open, lane);
  else if (unknownStage || open.stoppedBy.length > 0) return;
  else if (unprovenBefore(open, apps, lane).length === 0) scheduleRelease(open, apps, lane);
  else {
    const waiting = open.pending.filter(({ name, progress }) => progress === 'needsSync' && !lane.started.has(name));
    for (const { name } of waiting) lane.waits.set(name, { on: 'rendering' });
  }
}

export function positionOf({ positions }: LanePlan, { key }: TargetRelease): ReleasePosition {
  const position = positions.find(({ release }) => release.key === key);
  if (!position) throw new Error(`no stage is on release ${key}`);
  return position;
}
