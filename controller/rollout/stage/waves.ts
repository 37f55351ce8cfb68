/** Gives each Application of a step with waves its wave. `open-stage.ts` then opens one wave at a time. */
import type { AppState } from '../../api/stored/app-state.ts';
import { withEvent, type App } from '../application/app.ts';
import { hasUnverifiedSync } from '../application/previous.ts';
import { passedVersion, wasSyncedByHand } from '../application/state.ts';
import type { PrerequisiteCheck } from '../prerequisites/check.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { startOf } from '../release/release.ts';
import { groupOf, ranksOf, waveOf, type Waves } from '../topology/waves.ts';
import type { LaneInput } from './context.ts';

export function withWaves(all: App[], { stages, prerequisites }: Pick<LaneInput, 'stages' | 'prerequisites'>): App[] {
  const placed = new Map<string, App>();
  for (const stage of stages) {
    const { waves } = stage.gates;
    if (!waves) continue;
    const apps = all.filter(({ step }) => step === stage.step);
    const rankOf = apps.every(({ state }) => state.rank) ? undefined : ranking(apps, waves, stage);
    const ranks = new Map(apps.map((app) => [app.name, app.state.rank ?? rankOf?.(app)]));
    if (prerequisites && rankOf) moveRequiredAhead(apps, ranks, prerequisites);
    for (const app of apps) {
      const rank = ranks.get(app.name);
      placed.set(app.name, { ...withEvent(app, { is: 'ranked', rank }), wave: rank && waveOf(rank, waves) });
    }
  }
  return placed.size === 0 ? all : all.map((app) => placed.get(app.name) ?? app);
}

/** An Application would wait for good for one in a later wave, so that one goes in the same wave. */
function moveRequiredAhead(apps: App[], ranks: Map<string, AppState['rank']>, check: PrerequisiteCheck): void {
  for (const app of apps) {
    const rank = ranks.get(app.name);
    if (!rank) continue;
    for (const name of check.allRequiredBy(app))
      if ((ranks.get(name)?.before ?? 0) > rank.before) ranks.set(name, rank);
  }
}

/** Once a release has ranked a step, a newcomer goes with its group, or else last. */
function ranking(apps: App[], waves: Waves, stage: ActiveStage): (app: App) => AppState['rank'] {
  const labelled = ({ name, member: { target, live } }: App): Parameters<typeof groupOf>[0] => ({
    name,
    labels: (target ?? live)?.metadata.labels ?? {},
  });
  const known = apps.flatMap((app) =>
    app.state.rank ? { group: groupOf(labelled(app), waves), ...app.state.rank } : [],
  );
  const ranks = known[0]
    ? new Map(known.sort((a, b) => a.before - b.before).map(({ group, ...rank }) => [group, rank]))
    : ranksOf(apps.map(labelled), waves);
  const of = known[0]?.of ?? ranks.size;
  return (app) =>
    mustGoFirst(app, stage) ? { before: 0, of } : (ranks.get(groupOf(labelled(app), waves)) ?? { before: of, of });
}

/** Whether the first wave might never pass, or never get a slot, unless this Application is in it. */
function mustGoFirst({ live, state, release }: App, { maxUpdate, members }: ActiveStage): boolean {
  if (live?.record.given === undefined) return false;
  // The release comes to mend a halted one. A check that has failed for this Application would fail again.
  const mends = release.undoesFrom < startOf(release.key) && hasUnverifiedSync(live, state);
  const isHalfUpdated = live.operation?.running === true || (!passedVersion(state) && !wasSyncedByHand(state));
  return state.broken === true || mends || (isHalfUpdated && maxUpdate < members.length);
}
