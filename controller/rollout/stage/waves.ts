/** Gives each Application of a step with waves its wave. `open-stage.ts` then opens one wave at a time. */
import type { AppState } from '../../api/stored/app-state.ts';
import { withEvent, type App } from '../application/app.ts';
import { passedVersion, wasSyncedByHand } from '../application/state.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { groupOf, ranksOf, waveOf, type Waves } from '../topology/waves.ts';

export function withWaves(all: App[], stages: ActiveStage[]): App[] {
  const placed = new Map<string, App>();
  for (const { step, gates } of stages) {
    const apps = gates.waves ? all.filter((app) => app.step === step) : [];
    for (const app of gates.waves ? inWaves(apps, gates.waves) : []) placed.set(app.name, app);
  }
  return placed.size === 0 ? all : all.map((app) => placed.get(app.name) ?? app);
}

function inWaves(apps: App[], waves: Waves): App[] {
  const rankOf = apps.every(({ state }) => state.rank) ? undefined : ranking(apps, waves);
  return apps.map((app) => {
    const rank = app.state.rank ?? rankOf?.(app);
    return { ...withEvent(app, { is: 'ranked', rank }), wave: rank && waveOf(rank, waves) };
  });
}

/** Once a release has ranked a step, a newcomer goes with its group, or else last. */
function ranking(apps: App[], waves: Waves): (app: App) => AppState['rank'] {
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
    isUnfinished(app) ? { before: 0, of } : (ranks.get(groupOf(labelled(app), waves)) ?? { before: of, of });
}

/** An earlier release has left it broken or half updated. It keeps its slot under `maxUpdate`, so it must be in the first wave. */
function isUnfinished({ live, state }: App): boolean {
  if (live?.record.given === undefined) return false;
  return (
    state.broken === true || live.operation?.running === true || (!passedVersion(state) && !wasSyncedByHand(state))
  );
}
