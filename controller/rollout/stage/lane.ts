/**
 * Plans the writes of one lane. Each stage is on a release of its own, and each release has at most one open stage. So if dev is
 * on release 3 while qa and prod are on release 2, then dev is open, and so is qa or prod.
 */
import { SortedMap } from '../../lib/sorted-map.ts';
import type { App, Apps } from '../application/app.ts';
import type { TargetRelease } from '../release/release.ts';
import { asQueryContext, type Lane, type LaneInput, type Wait } from './context.ts';
import { maintain } from './maintain.ts';
import { turnOf } from './open-stage.ts';
import { findPosition, type ReleasePosition } from './position.ts';
import { withAwaitedChange } from './prerequisites.ts';
import { getsRevisionsNext, unprovenBefore } from './proof.ts';
import { schedulePromotions, scheduleRelease, scheduleRollback, type Schedule } from './schedule.ts';
import { SelfHeal } from './self-heal.ts';

/** As the context of a query, it also stands for whose turn it is, and for what the Application at hand waits for. */
export interface LanePlan extends Lane {
  /** One for each release that a stage is on, in the order of the stages. */
  positions: ReleasePosition[];
  /** The Applications of all stages. */
  apps: Apps;
  waits: SortedMap<Wait>;
  /** The missing Applications whose turn has come. */
  creations: Apps;
  /** For each Application whose self-heal waits: the Application of an earlier stage that it waits for. */
  selfHealWaits: ReadonlyMap<string, string>;
}

const UNIONS = { apps: {}, waits: {}, creations: {} };
const RENDERING: Wait = { on: 'rendering' };

export function planLane(input: LaneInput): LanePlan {
  const lane = asQueryContext(input);
  const union = <V>(key: object, maps: SortedMap<V>[]): SortedMap<V> => lane.members.unionOf(key, maps);
  const releases = new Set(lane.stages.map(({ release }) => release));
  const positions = [...releases].map((release) => findPosition(release, lane));
  const apps = union(
    UNIONS.apps,
    positions.map((position) => position.apps),
  );

  const promotions = schedulePromotions(apps, lane);
  const promoted = promotions.flatMap(({ started }) => started);
  const schedules = [...promotions, ...positions.flatMap((one) => scheduleOpenStage(one, promoted, lane) ?? [])];
  const waits = union(
    UNIONS.waits,
    schedules.map((one) => one.waits),
  );
  const selfHeal = new SelfHeal(apps, lane);
  for (const position of positions) position.apps.visit(maintain, turnOf(position.open), lane, selfHeal);

  const turns = positions.map(({ open, unknownStage }) => [turnOf(open), !open?.stoppedBy.size, !unknownStage]);
  return {
    ...{ ...lane, positions, waits, selfHealWaits: selfHeal.waiting },
    apps: apps.joined(waits, withAwaitedChange, lane.prerequisites !== undefined),
    creations: union(
      UNIONS.creations,
      schedules.map((one) => one.creations),
    ),
    identity: [...lane.identity, JSON.stringify(turns)],
    reads: [...(lane.reads ?? []), waits, ...positions.map(({ open }) => open?.stoppedBy ?? SortedMap.from())],
  };
}

/** `promoted` have just been given a slot. */
function scheduleOpenStage(position: ReleasePosition, promoted: string[], lane: Lane): Schedule | undefined {
  const { release, open, apps, unknownStage } = position;
  if (!open) return undefined;
  if (release.mode !== 'forward') return scheduleRollback(open, promoted, lane);
  if (unknownStage || open.stoppedBy.size > 0) return undefined;
  if (unprovenBefore(open, apps).length === 0) return scheduleRelease(open, apps, promoted, lane);
  const waits = open.pending.mapped(waitForProof).with(promoted.map((name) => [name, undefined]));
  return { waits, creations: SortedMap.from(), started: [] };
}

function waitForProof(app: App): Wait | undefined {
  return getsRevisionsNext(app) ? RENDERING : undefined;
}

export function positionOf({ positions }: LanePlan, { key }: TargetRelease): ReleasePosition {
  const position = positions.find(({ release }) => release.key === key);
  if (!position) throw new Error(`no stage is on release ${key}`);
  return position;
}
