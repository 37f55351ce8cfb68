/**
 * No stage syncs a revision that an earlier stage is only presumed to have run.
 *
 * Say the release is commit X, and dev is first compared at a later commit Y and found Synced. Either neither commit changes dev,
 * or Y reverts X. Both look the same in Argo CD, so before prod gets X, dev is rendered at both. If the manifests are the same, dev
 * has X. If they differ or can't be rendered, either the release moves up to Y, or dev is synced to X as proof.
 */
import { fingerprintIn } from '../../argocd/application/version.ts';
import { isLive, withEvent, type App, type Apps, type LiveApp } from '../application/app.ts';
import { classify } from '../application/classify.ts';
import { renderRequest } from '../application/rendering.ts';
import { isLeftAlone, isUnproven, wasSyncedByHand } from '../application/state.ts';
import { TAKEOVER_LIMIT } from '../release/release.ts';
import type { LaneInput } from './context.ts';
import { comesBefore, type OpenStage } from './open-stage.ts';

type ProofInput = Pick<LaneInput, 'mayMoveUp' | 'builder'>;

/** The Applications of earlier stages that passed only at a later revision of a source which the open stage is about to sync. */
export function unprovenBefore(open: OpenStage, all: Apps): LiveApp[] {
  return doubtfulBefore(open, all).filter(({ progress }) => progress === 'passed');
}

/** Whether what the Application is in sync with has the release's manifests. Returns nothing until the rendering has come. */
export function hasSameManifests({ member, goal, state }: LiveApp, { builder }: ProofInput): boolean | undefined {
  const { inSync, seen } = state;
  if (!inSync || fingerprintIn(inSync.version) !== goal.fingerprint) return false;
  const request = renderRequest(member, { spec: goal.spec, version: inSync.version }, goal);
  // Argo CD reports each new commit, maybe faster than we render. Until the next operation, every such report is of the same manifests.
  const key = `${member.name}: as after ${seen.uid} ${seen.operation} ${seen.history} to ${goal.version}`;
  const result = builder.render({ ...request, key });
  return result && result.is === 'same';
}

/** Those among `unproven` that no rendering will prove. While there are none, the open stage waits for the renderings. */
export function disproven(unproven: LiveApp[], lane: ProofInput): LiveApp[] {
  return unproven.filter((app) => hasSameManifests(app, lane) === false);
}

/** Those that have lost even that pass since the release was complete, as when a person syncs them. Their stage must wait for them again. */
export function lapsedBefore(open: OpenStage, all: Apps): LiveApp[] {
  return doubtfulBefore(open, all).filter(({ progress }) => progress !== 'passed');
}

function doubtfulBefore({ stage: { step }, wave, pending }: OpenStage, all: Apps): LiveApp[] {
  const doubtful = unprovenIn(all).where(comesBefore, { step, wave });
  if (doubtful.size === 0) return [];
  const sources = pending.counted(sourcesToSync);
  return doubtful
    .list()
    .filter(isLive)
    .filter(({ goal }) => goal.sourceKeys.some((key) => sources.has(key)));
}

/** Those that passed only at a later revision, and are not exempt. */
export function unprovenIn(apps: Apps): Apps {
  return apps.where(isDoubtful);
}

const isDoubtful = ({ state, exemption }: App): boolean => isUnproven(state) && !exemption;
const sourcesToSync = (app: App): string[] => (getsRevisionsNext(app) ? (app.goal?.sourceKeys ?? []) : []);

/** With a sync, or with the pins that its Sync button would then deploy. */
export function getsRevisionsNext({ progress, goal }: App): boolean {
  return progress === 'needsSync' || (progress === 'needsSpec' && goal.pinned === true);
}

/**
 * Whether the doubt is settled by a sync, and not by moving up:
 * - never for a hydrated Application, which can't be synced to an old commit;
 * - otherwise always, if the release may not move up;
 * - and after `TAKEOVER_LIMIT` takeovers in a row, unless one was synced by hand. That one gets no sync, so the rollout would halt.
 */
export function needsProofBySync(unproven: LiveApp[], { stage }: OpenStage, { mayMoveUp }: ProofInput): boolean {
  if (unproven.some(({ live }) => live.spec.sourceHydrator)) return false;
  const tooManyTakeovers = stage.release.stored.takeovers >= TAKEOVER_LIMIT;
  return !mayMoveUp || (tooManyTakeovers && !unproven.some(({ state }) => wasSyncedByHand(state)));
}

export function requireProof(app: LiveApp, { staleComparisons }: LaneInput): App {
  const { member, release, wave } = app;
  if (isLeftAlone(app.state, app.goal.version)) return { ...app, progress: 'syncedByHand', soaking: false };
  const { state } = withEvent(app, { is: 'proofRequired', complete: release.complete });
  return { ...classify({ member, release, state, staleComparison: staleComparisons.get(app.name) }), wave };
}
