/** Gives each Application of a step with waves its wave. `open-stage.ts` then opens one wave at a time. */
import { SortedMap } from '../../lib/sorted-map.ts';
import { wasGiven, withEvent, type App, type Apps } from '../application/app.ts';
import { hasUnverifiedSync } from '../application/previous.ts';
import type { PrerequisiteCheck } from '../prerequisites/check.ts';
import { attemptOf } from '../release/release.ts';
import { inStep, stepsIn } from '../topology/member.ts';
import { stageOf } from '../topology/stages.ts';
import { groupOf, ranksOf, waveOf, type Rank, type Waves } from '../topology/waves.ts';
import type { Lane, LaneInput } from './context.ts';
import { mayFailTheChecks, mustGoFirst, type Circumstances } from './first-wave.ts';
import type { OpenStage } from './open-stage.ts';

export function withWaves(all: Apps, lane: Lane): Apps {
  const { stages, prerequisites, followsRollback } = lane;
  if (!stages.some(({ gates }) => gates.waves)) return all;
  const unranked = stepsIn(all.where(needsRank));
  const ranks = stages.flatMap((stage) => {
    const { step, gates, maxUpdate, members, release } = stage;
    // A redeploy is ranked like a release that follows a rollback, since the rollback may have left the cause in a later wave.
    const isRedeploy = release.mode === 'forward' && attemptOf(release.stored) > 1;
    if (!gates.waves || !(unranked.has(step) || isRedeploy)) return [];
    const circumstances = {
      hasSlotsForAll: maxUpdate >= members.length,
      followsRollback: followsRollback || isRedeploy,
      tookOver: release.stored.takeovers > 0,
      isRedeploy,
    };
    return inStep(all, step).cached(ranksOfStep, gates.waves, circumstances, prerequisites);
  });
  return all.joined(all.unionOf(withWaves, ranks), withWave, lane);
}

/**
 * Those that have yet to get the release, and run something that may never have passed their step's checks. A sync by hand between two
 * releases counts as verified without any.
 */
export function unverifiedInLaterWaves({ apps, wave }: OpenStage): Apps {
  return apps.where(isUnverifiedAfter, wave ?? Infinity);
}

function isUnverifiedAfter(app: App, openWave: number): boolean {
  const { live, state, wave = 0, progress, exemption } = app;
  if (!live || wave <= openWave || progress === 'passed' || exemption || wasGiven(app)) return false;
  return live.operation?.byHand === true || hasUnverifiedSync(live, state);
}

/** An earlier release may break an Application after the ranking, as when its sync is terminated. That one is mended first too. */
function needsRank(app: App): boolean {
  const { rank, broken } = app.state;
  const awaitsMending = broken === true && app.live?.record.given !== undefined && !wasGiven(app);
  return !rank || (awaitsMending && rank.before > 0);
}

function withWave(app: App, newRank: Rank | undefined, { stages }: LaneInput): App {
  const { waves } = stageOf(stages, app).gates;
  const rank = newRank ?? app.state.rank;
  return waves ? { ...withEvent(app, { is: 'ranked', rank }), wave: rank && waveOf(rank, waves) } : app;
}

function ranksOfStep(inOneStep: Apps, waves: Waves, step: Circumstances, check?: PrerequisiteCheck): SortedMap<Rank> {
  const apps = inOneStep.list();
  const rankOf = ranking(apps, waves, (app) => mustGoFirst(app, step));
  const keepsRank = (app: App): boolean =>
    !needsRank(app) && !(step.isRedeploy && !wasGiven(app) && mayFailTheChecks(app, step));
  const ranks = new Map(apps.map((app) => [app.name, (keepsRank(app) && app.state.rank) || rankOf(app)]));
  if (check) moveRequiredAhead(apps, ranks, check);
  return SortedMap.from(ranks);
}

/** An Application would wait for good for one in a later wave, so that one goes in the same wave. */
function moveRequiredAhead(apps: App[], ranks: Map<string, Rank>, check: PrerequisiteCheck): void {
  for (const app of apps) {
    const rank = ranks.get(app.name);
    if (!rank) continue;
    for (const name of check.allRequiredBy(app))
      if ((ranks.get(name)?.before ?? 0) > rank.before) ranks.set(name, rank);
  }
}

/** Once a release has ranked a step, a newcomer goes with its group, or else last. */
function ranking(apps: App[], waves: Waves, goesFirst: (app: App) => boolean): (app: App) => Rank {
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
    goesFirst(app) ? { before: 0, of } : (ranks.get(groupOf(labelled(app), waves)) ?? { before: of, of });
}
