/** What people should know of Applications that hold nothing up. */
import { resourceName } from '../../api/application.ts';
import type { Release, Warning, WarningReason } from '../../api/rollout.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { formatList, formatNames } from '../../lib/text.ts';
import { isLeftOutOfRollback, isLive, isPending, isReturning, type App, type LiveApp } from '../application/app.ts';
import { isAccepted, isNeverPruned } from '../application/comparison.ts';
import { failureOf } from '../application/failure.ts';
import { runs, wasSyncedByHand } from '../application/state.ts';
import { TAKEOVER_LIMIT } from '../release/release.ts';
import { positionOf, type LanePlan } from '../stage/lane.ts';
import { strandedIn } from '../stage/position.ts';
import { stepsIn } from '../topology/member.ts';
import { isBefore, stageOf } from '../topology/stages.ts';
import { explain } from './explain.ts';

const WORDS = {
  SyncedByHand: (names) =>
    `Synced by hand to something other than the release, and left alone until a newer release arrives there: ${names}. A commit that changes only these starts none: then sync them by hand, or use "rollingsync promote".`,
  Unhealthy: (names) => `Degraded, failed or not comparable since passing the release: ${names}.`,
  Drifted: (names) =>
    `Drifted from the source, with selfHeal off: ${names}. The next release or a sync by hand restores it. If a restart caused it, a RolloutPolicy's drift.ignoreRestarts helps.`,
  AcceptedDrift: (names) => `OutOfSync in resources that the policy accepts: ${names}.`,
  LeftBehind: (names) => `The rollout does not wait for: ${names}.`,
  NothingRestarted: (names) =>
    `Only ConfigMaps or Secrets changed in ${names}, so running pods may not have tried the change. A RolloutPolicy's restartOnConfigChange restarts them.`,
  SelfHealWaiting: (names) =>
    `Should ${names} drift, self-heal waits for the rollout, since drift can't be told from the change that is held back.`,
  SelfHealOff: (names) =>
    `Self-heal is off in ${names}, whose spec.syncPolicy.automated has been removed, which the set lets stand. To turn it on, put that back.`,
  Leftovers: (names, apps) =>
    `Gone from the source but not pruned: ${names}. ${[...apps.where(isLive).counted(adviceOnLeftovers).keys()].join(' ')}`,
} satisfies Partial<Record<WarningReason, (names: string, apps: SortedMap<App>) => string>>;

type Concern = keyof typeof WORDS;

export function warningsAbout(lane: LanePlan, { takeovers, completedAt }: Release): Warning[] {
  const { apps, selfHealWaits } = lane;
  const stranded = strandedIn(apps);
  const found = [...apps.groupedBy(concernOf, lane), ['SelfHealOff', apps.where(hasSelfHealRemoved)] as const];
  const warnings = found.flatMap(([reason, concerned]): Warning[] => {
    const names = concerned.list(3).map((app) => named(app, reason));
    return concerned.size > 0
      ? [{ reason, message: WORDS[reason](formatList(names, 3, concerned.size), concerned) }]
      : [];
  });
  if (selfHealWaits.size > 0) {
    const message =
      `Self-heal of ${formatList([...selfHealWaits.keys()])} waits for ${formatList([...new Set(selfHealWaits.values())])}, which is in an earlier step, has the same source, ` +
      'and is failing from a sync or has yet to be healed. What looks like drift may be the same change, as from a remote base. ' +
      'Mend that Application, or "rollingsync hold" it.';
    warnings.push({ reason: 'SelfHealWaiting', message });
  }
  if (stranded.size > 0) {
    const message = `Left as they are, since the rollback has nothing to return them to: ${formatNames(stranded)}.`;
    warnings.push({ reason: 'NotRolledBack', message });
  }
  const blocked = apps.where(isToleratedForAPrerequisite);
  const first = blocked.first();
  if (first) {
    const likewise =
      blocked.size > 1 ? ` (Likewise ${formatList(blocked.names(4).slice(1), 3, blocked.size - 1)}.)` : '';
    warnings.push({ reason: 'ToleratedPrerequisite', message: `${explain(first, 'Tolerated')}${likewise}` });
  }
  const starved = takeovers >= TAKEOVER_LIMIT && !completedAt ? [...stepsIn(apps.where(isPending)).keys()] : [];
  if (starved.length > 0) {
    const last = Math.max(...starved);
    const message = `Step ${last} is starving: ${takeovers} releases in a row were superseded before it was done. Let one finish.`;
    warnings.push({ reason: 'Starving', message });
  }
  return warnings.sort((a, b) => a.reason.localeCompare(b.reason));
}

const isToleratedForAPrerequisite = (app: App): boolean =>
  app.exemption === 'Tolerated' && app.failedPrerequisite !== undefined;
const hasSelfHealRemoved = (app: App): boolean => isLive(app) && app.goal.automation.selfHealRemoved === true;

function adviceOnLeftovers({ live, goal, state }: LiveApp): string[] {
  if (!goal.automation.prune) return ['Set syncPolicy.automated.prune, or prune by hand.'];
  return live.comparison.leftovers.every((resource) => isNeverPruned(resource, state))
    ? ['Argo CD never prunes a resource with the sync option Prune=false: delete it by hand, or leave it.']
    : ['The next release prunes there, or prune by hand.'];
}

function concernOf(app: App, lane: LanePlan): Concern | undefined {
  // A failed prerequisite, for example, may have kept it from being created.
  if (!isLive(app)) return app.exemption && app.release.mode === 'forward' ? 'LeftBehind' : undefined;
  const { live, goal, state, exemption } = app;
  const { status, version, differing, leftovers } = live.comparison;
  if (wasSyncedByHand(state) && (status !== 'Synced' || live.fingerprint !== goal.fingerprint)) return 'SyncedByHand';
  if (isReturning(app)) return isLeftOutOfRollback(app) ? 'LeftBehind' : undefined;
  if (exemption && (app.progress !== 'passed' || exemption === 'Tolerated')) return 'LeftBehind';
  if (isPending(app)) {
    const { open } = positionOf(lane, app.release);
    const behindFailure =
      open !== undefined && open.stoppedBy.size > 0 && isBefore(open.stage, stageOf(lane.stages, app));
    const mayHideDrift = version !== undefined && differing.length > 0 && !runs(state, version);
    return behindFailure && mayHideDrift && goal.automation.selfHeal && state.inSync ? 'SelfHealWaiting' : undefined;
  }
  if (live.health === 'Degraded' || status === 'Unknown' || app.progress === 'syncFailed') return 'Unhealthy';
  if (differing.length > 0) {
    if (differing.every((resource) => isAccepted(resource, goal))) return 'AcceptedDrift';
    return !goal.automation.selfHeal && version !== undefined && runs(state, version) ? 'Drifted' : undefined;
  }
  if (leftovers.length > 0) return 'Leftovers';
  return live.record.sync?.configOnly && live.record.sync.release === app.release.key ? 'NothingRestarted' : undefined;
}

function named(app: App, concern: Concern): string {
  const { name } = app;
  if (concern === 'LeftBehind' || !isLive(app)) return `${name} (${whyNotAwaited(app)})`;
  const { comparison } = app.live;
  const resources = {
    Leftovers: comparison.leftovers,
    Drifted: comparison.differing,
    AcceptedDrift: comparison.differing,
  }[concern as string];
  return resources ? `${name} (${formatList(resources.map(resourceName))})` : name;
}

function whyNotAwaited(app: App): string {
  return app.exemption === 'Tolerated'
    ? `${failureOf(app)}, which maxFailures tolerates`
    : `${app.exemption}`.toLowerCase();
}
