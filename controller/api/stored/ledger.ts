/**
 * Encodes and decodes `status.ledger`. `AppState` is free to change. `StoredEntry` is what clusters hold, so it may
 * only gain fields.
 */
import { isObject } from '../../lib/json.ts';
import type { AppState } from './app-state.ts';
import type { ListCodec } from './list.ts';

/** An Application's entry in format 1. */
export interface StoredEntry {
  spec: string;
  step?: number;
  brought?: string;
  rank?: [before: number, of: number];
  uid?: string;
  operation?: string;
  history?: number;
  unread?: true;
  sync?: string;
  failed?: string;
  owed?: true;
  remade?: true;
  proving?: true;
  byHand?: string;
  overruled?: true;
  synced?: string;
  settled?: true;
  remains?: { whole?: string; partly?: string; earlier?: string[] };
  passed?: string;
  unproven?: true;
  broken?: true;
  joined?: true;
  neverPruned?: string[];
  manifests?: { is: 'change' | 'empty'; version: string };
  approved?: string;
  effect?: { is: 'none' | 'unrenderable' } | { is: 'change'; sameAs: string };
  pending?: number;
  pendingFrom?: string;
  wasPending?: number;
  wasPendingFrom?: string;
  behind?: string;
  awaited?: number;
  cleared?: string;
  soak?: { change: string; since: number };
}

export const LEDGER: ListCodec<AppState> = {
  field: 'ledger',
  toEntry: (state, name) => [name, toStored(state)],
  fromEntry: (entry) => (isEntry(entry) ? [entry[0], fromStored(entry[1])] : undefined),
  isSame: (a, b) => a === b,
};

export function toStored(state: AppState): StoredEntry {
  const { place, seen, lastSync, resync, manualSync, inSync, pass } = state;
  return {
    spec: state.wantedSpec,
    step: place?.step,
    brought: place?.releaseOnArrival,
    rank: state.rank && [state.rank.before, state.rank.of],
    uid: seen.uid,
    operation: seen.operation,
    history: seen.history,
    unread: seen.skipped,
    sync: lastSync?.version,
    failed: lastSync?.is === 'failed' ? lastSync.release : undefined,
    owed: resync !== undefined || undefined,
    remade: resync === 'recreated' || undefined,
    proving: resync === 'proof' || undefined,
    byHand: manualSync?.is === 'respected' ? manualSync.wanted : undefined,
    overruled: manualSync?.is === 'overruled' || undefined,
    synced: inSync?.version,
    settled: inSync?.sinceLastOperation === true || undefined,
    remains: state.remains,
    passed: pass?.is === 'lapsed' ? undefined : pass?.version,
    unproven: (pass !== undefined && pass.is !== 'exact') || undefined,
    broken: state.broken,
    joined: state.catchingUp,
    neverPruned: state.neverPruned,
    manifests: state.manifests,
    approved: state.approved,
    effect: state.releaseEffect,
    pending: state.pendingSpec?.since,
    pendingFrom: state.pendingSpec?.from,
    wasPending: state.takenSpec?.since,
    wasPendingFrom: state.takenSpec?.from,
    behind: state.awaitedChange,
    awaited: state.deadlineFrom,
    cleared: state.verified,
    soak: state.soak,
  };
}

export function fromStored(entry: StoredEntry): AppState {
  const { step, uid, operation, history, synced } = entry;
  return {
    wantedSpec: entry.spec,
    place: step === undefined ? undefined : { step, releaseOnArrival: entry.brought },
    rank: entry.rank && { before: entry.rank[0], of: entry.rank[1] },
    seen: { uid, operation, history, skipped: entry.unread },
    lastSync: lastSyncIn(entry),
    resync: resyncIn(entry),
    manualSync: manualSyncIn(entry),
    inSync: synced === undefined ? undefined : { version: synced, sinceLastOperation: entry.settled === true },
    remains: entry.remains,
    pass: passIn(entry),
    broken: entry.broken,
    catchingUp: entry.joined,
    neverPruned: entry.neverPruned,
    manifests: entry.manifests,
    approved: entry.approved,
    releaseEffect: entry.effect,
    pendingSpec: entry.pending === undefined ? undefined : { from: entry.pendingFrom, since: entry.pending },
    takenSpec: entry.wasPending === undefined ? undefined : { from: entry.wasPendingFrom, since: entry.wasPending },
    awaitedChange: entry.behind,
    deadlineFrom: entry.awaited,
    verified: entry.cleared,
    soak: entry.soak,
  };
}

function lastSyncIn({ sync, failed }: StoredEntry): AppState['lastSync'] {
  if (failed !== undefined) return { is: 'failed', release: failed, version: sync };
  return sync === undefined ? undefined : { is: 'succeeded', version: sync };
}

function resyncIn({ owed, remade, proving }: StoredEntry): AppState['resync'] {
  if (remade) return 'recreated';
  if (proving) return 'proof';
  return owed && 'incomplete';
}

function manualSyncIn({ byHand, overruled }: StoredEntry): AppState['manualSync'] {
  if (byHand !== undefined) return { is: 'respected', wanted: byHand };
  return overruled && { is: 'overruled' };
}

function passIn({ passed, unproven }: StoredEntry): AppState['pass'] {
  if (passed === undefined) return unproven && { is: 'lapsed' };
  return { is: unproven ? 'laterRevision' : 'exact', version: passed };
}

function isEntry(entry: unknown): entry is [string, StoredEntry] {
  return (
    Array.isArray(entry) && typeof entry[0] === 'string' && isObject(entry[1]) && typeof entry[1].spec === 'string'
  );
}
