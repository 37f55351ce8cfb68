/** Safeguards of the controller, each with the edit that takes it out. The simulator must miss none. */
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';

export interface Mutation {
  /** Within controller/. */
  file: string;
  from: string;
  to: string;
}

export const MUTATIONS: Record<string, Mutation> = {
  pinning: {
    file: 'rollout/application/patches.ts',
    from: '{ source: sources[0], revision: pins[0] }',
    to: '{ source: sources[0] }',
  },
  'refresh-rule': {
    file: 'rollout/application/progress.ts',
    from: 'comparison.version === facts.goal.version || (refreshes > 0 && !stale && !refreshing)',
    to: 'true',
  },
  'hook-check': {
    file: 'argocd/application/observed-operation.ts',
    from: "state?.phase ?? 'Queued'",
    to: "state?.syncResult?.resources?.some((result) => result.hookType) ? 'Succeeded' : (state?.phase ?? 'Queued')",
  },
  'health-after-sync': {
    file: 'rollout/application/comparison.ts',
    from: 'return showsResult || state.inSync?.sinceLastOperation === true || comparison.afterOperation;',
    to: 'return true;',
  },
  'settling-time': {
    file: 'argocd/application/observed.ts',
    from: 'SETTLING_MS = 3_000',
    to: 'SETTLING_MS = 1',
  },
  'clearing-the-operation-state': {
    file: 'rollout/application/patches.ts',
    from: ' status: { operationState: null },',
    to: '',
  },
  'proof-at-the-revision': {
    file: 'rollout/stage/proof.ts',
    from: 'if (doubtful.size === 0) return [];',
    to: 'return [];',
  },
  'slots-across-releases': {
    file: 'rollout/stage/max-update.ts',
    from: 'return live.record.given !== undefined && (',
    to: 'return false && (',
  },
  'mending-first': {
    file: 'rollout/stage/max-update.ts',
    from: 'this.onlyBroken && !state.broken',
    to: 'false',
  },
  'what-a-failed-sync-leaves': {
    file: 'rollout/application/reducer.ts',
    from: 'remains: remainsAfter(state, operation),',
    to: '',
  },
  'rollbacks-stay': {
    file: 'rollout/transitions/candidate.ts',
    from: 'if (ends.includes(true))',
    to: 'if (ends.includes(true) || same.length > 0)',
  },
  'only-what-the-release-changed': {
    file: 'rollout/application/newer-version.ts',
    from: 'if (settled) return settled;',
    to: '',
  },
  'approved-manifests': {
    file: 'rollout/transitions/earlier-approvals.ts',
    from: "return result && result.is === 'same';",
    to: 'return true;',
  },
  'prune-guard': {
    file: 'rollout/application/prune.ts',
    from: '&& live.comparison.version !== goal.version;',
    to: '&& false;',
  },
  'deletion-guard': {
    file: 'rollout/deletion/threshold.ts',
    from: 'if (threshold === 0) return false;',
    to: 'return false;',
  },
  'same-revision-in-the-other-set': {
    file: 'rollout/release/dependencies.ts',
    from: '!hasPassed(ours, release, history) ?',
    to: '!hasPassed(ours, release, history) && release.startedAt <= ours.startedAt ?',
  },
  'ending-a-confirmation': {
    file: 'rollout/deletion/threshold.ts',
    from: 'restored > 0 ?',
    to: 'false ?',
  },
  'voiding-requests': {
    file: 'rollout/transitions/actions.ts',
    from: '{ ...release, completedAt: undefined,',
    to: '{ ...release, completedAt: undefined, voidRequests: undefined,',
  },
  attempts: {
    file: 'rollout/release/controls.ts',
    from: 'actionsOfAttempt(release).filter(',
    to: '(/Abort|Rollback/.test(actionsOfAttempt(release)[0]?.action) ? actionsOfAttempt(release) : (release.actions ?? [])).filter(',
  },
  'old-promotions': {
    file: 'rollout/transitions/requests.ts',
    from: 'named.length === 0 && !requestsMayBeOld',
    to: 'named.length === 0',
  },
  'second-owner': {
    file: 'rollout/deletion/guard.ts',
    from: 'const coversAll =',
    to: 'const coversAll = false, unused =',
  },
  'retry-during-a-rollback': {
    file: 'rollout/transitions/requests.ts',
    from: '!round.input.rollbackWasReported',
    to: 'false',
  },
  'queuing-only-what-passed': {
    file: 'rollout/release/in-flight.ts',
    from: ' && firstStepToPass(state, release.id) >= step',
    to: '',
  },
  'withdrawing-a-pass': {
    file: 'rollout/stage/passes.ts',
    from: '...stepsIn(position.apps.where(hasRelapsed)).keys(),',
    to: '',
  },
  'stored-specs': {
    file: 'rollout/release/pipeline.ts',
    from: 'withStoredSpec(member, stored);',
    to: 'member;',
  },
  'approval-for-one-release': {
    file: 'rollout/release/controls.ts',
    from: '!state.earlierReleases?.length ||',
    to: 'state.release ||',
  },
  'approved-release-first': {
    file: 'rollout/transitions/pipeline.ts',
    from: 'approved.find((release) => !lacksApproval(release, stage)) ?? approved[0] ?? queue[0]',
    to: 'queue[0]',
  },
  'finishing-a-release': {
    file: 'rollout/transitions/pipeline.ts',
    from: "activity === 'idle' ||",
    to: "activity !== 'failed' ||",
  },
  'deleting-in-turn': {
    file: 'rollout/pipeline-writes.ts',
    from: '!due.has(write.live.name) &&',
    to: 'due.size < 0 &&',
  },
  'approval-after-a-rollback': {
    file: 'rollout/transitions/actions.ts',
    from: 'approvalFrom: Math.min(release.approvalFrom ?? from, from)',
    to: 'approvalFrom: undefined',
  },
  'returning-last-step-first': {
    file: 'rollout/stage/open-stage.ts',
    from: 'stages.findLast(({ step }) => unfinished.has(step))',
    to: 'stages.find(({ step }) => unfinished.has(step))',
  },
  'returning-to-the-named-release': {
    file: 'rollout/stage/position.ts',
    from: 'storedGoal(member, returnsTo.snapshot)',
    to: 'previousGoal(member)',
  },
  'storing-snapshots': {
    file: 'reconcile/releases/keeper.ts',
    from: 'if (unstored.length > 0) await this.write(set, rollout, unstored, plan);',
    to: '',
  },
  waves: {
    file: 'rollout/stage/open-stage.ts',
    from: 'isInWave(app, turn) || wasGiven(app) ||',
    to: 'true ||',
  },
  'pausing-all-lanes': {
    file: 'rollout/lanes/controls.ts',
    from: 'own.paused === true || set.paused',
    to: 'own.paused',
  },
  'only-its-own-commits': {
    file: 'rollout/transitions/commits.ts',
    from: 'input.hasOtherLanes === true &&',
    to: 'false &&',
  },
  'worst-lane': {
    file: 'rollout/lanes/summary.ts',
    from: 'urgencyOf(a.verdict) - urgencyOf(b.verdict)',
    to: 'urgencyOf(b.verdict) - urgencyOf(a.verdict)',
  },
  'approval-after-a-split': {
    file: 'rollout/lanes/regroup.ts',
    from: "status.phase === 'Completed' || stopOf(release)",
    to: 'release',
  },
  'moving-only-when-complete': {
    file: 'rollout/lanes/regroup.ts',
    from: "if (status.phase !== 'Completed') return UNFINISHED;",
    to: "if (status.phase !== 'Completed') return undefined;",
  },
  'newest-revision-after-a-move': {
    file: 'rollout/lanes/regroup.ts',
    from: 'a.at - b.at',
    to: 'b.at - a.at',
  },
  'waking-a-lane': {
    file: 'runtime/scheduler.ts',
    from: 'this.wake(laneKeyOf(key, lane.spec.lane), 0);',
    to: 'void key;',
  },
  'healthy-prerequisites': {
    file: 'rollout/prerequisites/check.ts',
    from: "health === 'Healthy' ? undefined :",
    to: 'health ? undefined :',
  },
  'revision-of-a-prerequisite': {
    file: 'rollout/prerequisites/changes.ts',
    from: ' ?? lackedRevision(live, rollout, from)',
    to: '',
  },
  'spec-of-a-prerequisite': {
    file: 'rollout/prerequisites/changes.ts',
    from: 'lackedSpec(live, rollout, from) ?? ',
    to: '',
  },
  'ignoring-a-newer-spec': {
    file: 'rollout/prerequisites/changes.ts',
    from: 'return isOlder ?',
    to: 'return since < Infinity ?',
  },
  'chains-of-prerequisites': {
    file: 'rollout/prerequisites/check.ts',
    from: 'const further = this.from(required);',
    to: 'const further = undefined;',
  },
  'waking-a-dependant': {
    file: 'runtime/scheduler.ts',
    from: 'this.followers.set(key, interest);',
    to: '',
  },
  'dependants-go-first': {
    file: 'rollout/deletion/dependants.ts',
    from: 'if (!found?.size) return dropped;',
    to: 'return dropped;',
  },
  'delayed-wake-up': {
    file: 'runtime/scheduler.ts',
    from: 'pace.delayMs(now)',
    to: 'Infinity',
  },
  'wake-up-after-the-rest': {
    file: 'runtime/scheduler.ts',
    from: 'if (startedAt < restsUntil(known)) {',
    to: 'if (startedAt < restsUntil(known)) { return;',
  },
  'wake-up-for-a-control': {
    file: 'runtime/scheduler.ts',
    from: 'inputsOf(previous) !== inputsOf(next)) this.wake(keyOf(',
    to: '!next) this.wake(keyOf(',
  },
};

/** The file's path, and its text without the safeguard. */
export async function mutate({ file, from, to }: Mutation) {
  const path = fileURLToPath(new URL(`../../controller/${file}`, import.meta.url));
  const parts = (await readFile(path, 'utf8')).split(from);
  if (parts.length !== 2) {
    throw new Error(`controller/${file} no longer has this text exactly once, so update mutations.ts: ${from}`);
  }
  return { path, contents: parts.join(to) };
}
