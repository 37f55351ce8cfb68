/** The one function that changes an Application's state. */
import type { AppState, SpecChange, Version } from '../../api/stored/app-state.ts';
import type { ObservedOperation } from '../../argocd/application/observed-operation.ts';
import { FOREIGN_VERSION, sameRevisions } from '../../argocd/application/version.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { isUnproven, passedVersion, runs } from './state.ts';

export interface EndedOperation extends Pick<ObservedOperation, 'effect' | 'version' | 'byHand'> {
  /** The controller started it. */
  ours: boolean;
  /** It was to the revisions that the Application's spec is pinned to, and nobody has edited that spec. */
  atPins: boolean;
  /** It may have changed resources. */
  applied: boolean;
  /** If it failed: the key of the release that the failure counts against. */
  failedIn?: string;
}

/** What the release wanted of the Application when something happened, and whether it was complete. */
interface ReleaseAtTheTime {
  wanted: Version;
  complete: boolean;
}

export type AppEvent =
  // What Argo CD and people do.
  | ({ is: 'uidChanged'; uid: string | undefined } & ReleaseAtTheTime)
  | ({ is: 'operationEnded'; operation: EndedOperation } & ReleaseAtTheTime)
  | { is: 'operationsRead'; seen: AppState['seen'] }
  | { is: 'pruneSkipped'; resources: string[] }
  | { is: 'reportedInSync'; version: Version }
  | { is: 'broke' }
  | { is: 'recovered' }
  // Passing.
  | { is: 'passed'; version: Version }
  | { is: 'passProven'; version: Version }
  | { is: 'passWithdrawn'; catchUp: boolean }
  | { is: 'proofRequired'; complete: boolean }
  // Renderings.
  | { is: 'manifestsKnown'; manifests: NonNullable<AppState['manifests']> }
  | { is: 'releaseEffectKnown'; effect: AppState['releaseEffect'] }
  // The set and its releases.
  | { is: 'placed'; step: number; given: string | undefined }
  | { is: 'ranked'; rank: AppState['rank'] }
  | { is: 'releaseStarted'; wantedSpec: string; wanted: Version | undefined; approved?: Version }
  | { is: 'specPending'; change: SpecChange }
  | { is: 'specTaken' }
  // Controls.
  | { is: 'retried'; broken: boolean }
  | { is: 'promoted' }
  | { is: 'leftBehind' }
  // Gates.
  | { is: 'changeAwaited'; change: string | undefined }
  | { is: 'deadlineSet'; from: number | undefined }
  | { is: 'soakSet'; soak: AppState['soak'] }
  | { is: 'verified'; change: string | undefined };

/** Returns the same object if the event changes nothing, so that nothing is encoded or written for it. */
export function reduce(state: AppState, event: AppEvent): AppState {
  const changes = changesFor(state, event);
  const fields = Object.keys(changes) as (keyof AppState)[];
  // On Node 20, a spread that adds a field gives each object a hidden class of its own, which costs memory and time.
  return fields.every((field) => changes[field] === state[field]) ? state : Object.assign({}, state, changes);
}

function changesFor(state: AppState, event: AppEvent): Partial<AppState> {
  switch (event.is) {
    case 'uidChanged':
      return afterUidChange(state, event);
    case 'operationEnded':
      return afterOperation(state, event.operation, event);
    case 'operationsRead':
      return { seen: event.seen };
    case 'pruneSkipped':
      return { neverPruned: event.resources };
    case 'reportedInSync': {
      const known = state.inSync?.version === event.version && state.inSync.sinceLastOperation;
      return known ? {} : { inSync: { version: event.version, sinceLastOperation: true }, remains: undefined };
    }
    case 'broke':
      return { broken: true };
    case 'recovered':
      return { broken: undefined };
    case 'passed':
      return { pass: { is: runs(state, event.version) ? 'exact' : 'laterRevision', version: event.version } };
    case 'passProven':
      return { pass: { is: 'exact', version: event.version } };
    case 'passWithdrawn':
      return { pass: undefined, ...(event.catchUp && { catchingUp: true }) };
    case 'proofRequired':
      return { pass: undefined, resync: 'proof', catchingUp: event.complete || undefined };
    case 'manifestsKnown':
      return sameJson(state.manifests, event.manifests) ? {} : { manifests: event.manifests };
    case 'releaseEffectKnown':
      return sameJson(state.releaseEffect, event.effect) ? {} : { releaseEffect: event.effect };
    case 'placed':
      return { place: { step: event.step, releaseOnArrival: state.place && event.given }, rank: undefined };
    case 'ranked':
      return { rank: event.rank };
    case 'specPending':
      return sameJson(event.change, state.pendingSpec) ? {} : { pendingSpec: event.change };
    case 'specTaken':
      return { pendingSpec: undefined, takenSpec: state.pendingSpec ?? state.takenSpec };
    case 'releaseStarted':
      return { approved: event.approved, ...afterReleaseStart(state, event.wantedSpec, event.wanted) };
    case 'retried': {
      const resync = state.resync === 'recreated' ? 'recreated' : 'incomplete';
      return { resync, pass: undefined, catchingUp: true, ...(event.broken && { broken: true }) };
    }
    case 'promoted':
      return { catchingUp: true, manualSync: state.manualSync && { is: 'overruled' } };
    case 'leftBehind':
      return { catchingUp: true };
    case 'changeAwaited':
      return { awaitedChange: event.change };
    case 'deadlineSet':
      return { deadlineFrom: event.from };
    case 'soakSet':
      return state.soak?.change === event.soak?.change && state.soak?.since === event.soak?.since
        ? {}
        : { soak: event.soak };
    case 'verified':
      return { verified: event.change, soak: undefined };
  }
}

/** What any sync outdates, unless the sync changes nothing. */
const OUTDATED_BY_A_SYNC = {
  lastSync: undefined,
  resync: undefined,
  manualSync: undefined,
  inSync: undefined,
  pass: undefined,
  neverPruned: undefined,
  soak: undefined,
} satisfies Partial<AppState>;

/** The Application has appeared, gone, or been replaced. Its workloads may outlive it, and look fine though a sync was cut short. */
function afterUidChange(
  state: AppState,
  { uid, wanted, complete }: { uid: string | undefined } & ReleaseAtTheTime,
): Partial<AppState> {
  const wasAtRest = complete && passedVersion(state) === wanted && !state.seen.skipped;
  const recreated = state.resync === 'recreated' || (state.seen.uid !== undefined && !wasAtRest);
  return {
    ...OUTDATED_BY_A_SYNC,
    seen: { uid },
    place: state.place && { step: state.place.step },
    resync: recreated ? 'recreated' : state.resync && 'incomplete',
    catchingUp: complete || undefined,
    broken: undefined,
    deadlineFrom: undefined,
    verified: undefined,
    remains: undefined,
  };
}

function afterOperation(state: AppState, operation: EndedOperation, under: ReleaseAtTheTime): Partial<AppState> {
  const { effect, version, failedIn } = operation;
  if (effect === 'none') return {};
  const inSync = state.inSync && { version: state.inSync.version, sinceLastOperation: false };
  // A self-heal, or a partial sync of what already runs, only calls for a new comparison.
  // Two foreign versions need not be the same.
  const alreadyRuns = version !== FOREIGN_VERSION && (runs(state, version) || state.lastSync?.version === version);
  if (effect === 'partial' && (operation.ours || alreadyRuns)) {
    // The failed sync before it may have applied nothing.
    return state.lastSync?.is === 'failed' ? { inSync, remains: remainsAfter(state, operation) } : { inSync };
  }

  const common = {
    ...OUTDATED_BY_A_SYNC,
    manualSync: manualSyncAfter(state, operation, under.wanted),
    inSync: inSync?.version === version ? inSync : undefined,
    remains: remainsAfter(state, operation),
    pass: under.complete && isUnproven(state) ? ({ is: 'lapsed' } as const) : undefined,
  };
  if (effect === 'partial') {
    const lastSync = state.lastSync?.is === 'failed' ? { ...state.lastSync, version: undefined } : undefined;
    return { ...common, lastSync, resync: 'incomplete' };
  }
  return {
    ...common,
    lastSync: failedIn === undefined ? { is: 'succeeded', version } : { is: 'failed', version, release: failedIn },
  };
}

const MOST_EARLIER_REMAINS = 4;

function remainsAfter(
  { inSync, remains }: AppState,
  { effect, version, applied, failedIn }: EndedOperation,
): AppState['remains'] {
  if (effect === 'full' && failedIn === undefined) return undefined;
  const all = [...(remains?.earlier ?? []), remains?.partly ?? [], applied ? version : []].flat();
  const [partly, ...earlier] = new Set(all.toReversed());
  return {
    ...{ whole: inSync?.version ?? remains?.whole, partly },
    ...(earlier.length > 0 && { earlier: earlier.slice(0, MOST_EARLIER_REMAINS).toReversed() }),
  };
}

/** This is where a sync by hand comes to be left alone. `progress.ts` then classifies the Application as `syncedByHand`. */
function manualSyncAfter(
  state: AppState,
  { byHand, version, effect, atPins }: EndedOperation,
  wanted: Version,
): AppState['manualSync'] {
  const toSomethingElse = byHand && version !== wanted;
  // Pressing Sync while the release's new spec or new pins are still held back changes nothing, and is no objection to the release.
  const changesNothing = atPins || (state.inSync?.version === version && sameRevisions(version, wanted));
  if (toSomethingElse && !changesNothing) return { is: 'respected', wanted };
  // An earlier sync by hand still stands after a partial sync, and after a sync by hand that changed nothing. Any other sync ends it.
  const lasts = effect === 'partial' || toSomethingElse;
  return lasts && state.manualSync?.is === 'respected' ? state.manualSync : undefined;
}

/** A pass at a later revision was good only for the release that came before that revision. */
function afterReleaseStart(state: AppState, wantedSpec: string, wanted: Version | undefined): Partial<AppState> {
  return {
    wantedSpec,
    rank: undefined,
    catchingUp: undefined,
    deadlineFrom: undefined,
    manifests: undefined,
    releaseEffect: undefined,
    resync: state.resync === 'proof' ? undefined : state.resync,
    pass: isUnproven(state) && passedVersion(state) === wanted ? undefined : state.pass,
  };
}
