/** The writes that move a rollout. Each also updates the Application's record annotation, in the same request, so a crash can't come between the two. */
import {
  HYDRATE_ANNOTATION,
  REFRESH_ANNOTATION,
  type Operation,
  type ResourceRef,
  type Retry,
} from '../../api/application.ts';
import { PREVIOUS_SPEC_ANNOTATION, RECORD_ANNOTATION } from '../../api/rollout.ts';
import { formatRecord, owedRestart, type AppRecord } from '../../api/stored/record.ts';
import { INFO, OPERATOR, sameResource } from '../../argocd/application/observed-operation.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { pinnedSpec } from '../../argocd/application/pins.ts';
import { syncedSources } from '../../argocd/application/sources.ts';
import { differenceOf } from '../../argocd/application/target.ts';
import { revisionsOfVersion, type Version } from '../../argocd/application/version.ts';
import { annotating, withAnnotations, type ApplicationPatch, type Write } from '../../argocd/application/writes.ts';
import { startOf } from '../release/release.ts';
import type { LiveApp } from './app.ts';
import { previousOf, previousSpecText } from './previous.ts';
import type { Recreation } from './recreation.ts';

const AUTOMATED_RETRY: Retry = { limit: 5 };
const TERMINATING = { status: { operationState: { phase: 'Terminating' } } };
const OVERRIDDEN_OPTIONS = {
  replace: /^(Replace|ServerSideApply|ApplyOutOfSyncOnly)=/,
  reapply: /^ApplyOutOfSyncOnly=/,
};

export function refresh({ live, release }: Pick<LiveApp, 'live' | 'release'>, now: number): Write {
  return {
    kind: 'refresh',
    live,
    patch: annotating(refreshing(live, live.spec.sourceHydrator !== undefined, release.key, now)),
  };
}

/** A sync follows only if the comparison of the new spec shows a difference. */
export function giveSpec(app: LiveApp, now: number): Write {
  const { live, goal, release } = app;
  const previous = previousOf(app);
  const record = { ...live.record, given: release.key, spec: goal.fingerprint, previous, refresh: undefined };
  const annotations = {
    ...refreshing({ ...live, record }, goal.spec.sourceHydrator !== undefined, release.key, now),
    [PREVIOUS_SPEC_ANNOTATION]: previousSpecText(live, previous) ?? null,
  };
  const patch = differenceOf(
    live,
    live.metadata,
    goal.spec,
    goal.pinned ? revisionsOfVersion(goal.version) : undefined,
  );
  return { kind: 'spec', live, patch: withAnnotations({ ...patch }, annotations) };
}

/** Undoes an edit to the spec of an Application that already has the release. */
export function restoreSpec({ live, goal }: LiveApp): Write {
  return { kind: 'update', live, patch: { ...differenceOf(live, live.metadata, goal.spec) } };
}

/** Pins the Application's own spec to these revisions or, without any, takes its pins out. */
export function repin({ live }: LiveApp, pins: string[] | undefined): Write {
  return { kind: 'update', live, patch: { ...differenceOf(live, live.metadata, live.spec, pins) } };
}

export function sync(app: LiveApp, prune: boolean, now: number): Write {
  const { live, goal } = app;
  const { version } = goal;
  const release = app.release.key;
  const { refresh: _unpinning, ...retry } = live.spec.syncPolicy?.retry ?? AUTOMATED_RETRY;
  const operation = operationOn(live, { release, version, pins: pinsOf(app), prune });
  const { differing, hasWorkloads } = live.comparison;
  const restarts = goal.treatment?.restartOnConfigChange === true;
  const configOnly = (!restarts && hasWorkloads && differing.length > 0 && differing.every(isConfig)) || undefined;
  const { recreate } = live.record;
  const record = {
    given: release,
    sync: { release, version, history: live.history?.id ?? -1, uid: live.uid.slice(0, 8), configOnly },
    previous: previousOf(app),
    restart: restarts ? restartAfterSync(app, prune, now) : undefined,
    recreate: recreate?.release === release ? { ...recreate, resume: undefined } : undefined,
    refresh: live.record.refresh,
  };
  return { kind: 'sync', live, patch: starting({ retry, ...operation }, record) };
}

function pinsOf({ live, goal }: LiveApp): string[] {
  return goal.pins ?? (live.spec.sourceHydrator ? live.comparison.pins : revisionsOfVersion(goal.version));
}

function isConfig({ group, kind }: ResourceRef): boolean {
  return !group && (kind === 'ConfigMap' || kind === 'Secret');
}

/**
 * The restart that is due after the sync, including one that was due already. A comparison with another revision, as before a
 * rollback, doesn't show what the sync changes. The restarter then finds out from the workloads, and if it can't, it restarts
 * the users of what this release changed last.
 */
function restartAfterSync({ live, goal, release }: LiveApp, prune: boolean, now: number): AppRecord['restart'] {
  const { record, comparison } = live;
  const owed = owedRestart(record);
  const exact = comparison.version === goal.version;
  const syncedBefore = record.sync !== undefined && startOf(record.sync.release) >= release.undoesFrom;
  const carried = owed || syncedBefore ? (record.restart?.changed ?? []) : [];
  const touched = [...comparison.differing, ...(prune && exact ? comparison.leftovers : [])].filter(isConfig);
  const changed = [...carried, ...touched.filter((ref) => !carried.some((one) => sameResource(one, ref)))];
  // The sync that follows a recreation finishes the same change, so the pods that the first sync replaced still count as new.
  if (owed && record.recreate?.resume && record.sync?.version === goal.version) return { ...owed, changed };
  const unsure = !exact && comparison.hasWorkloads;
  if (changed.length === 0 && !owed && !unsure) return undefined;
  return { changed, token: `${release.key}-${live.resourceVersion}`, since: now };
}

/** Records that the workloads are restarted, and asks for their health. `jobs` are run again by being recreated. */
export function finishRestart(app: LiveApp, jobs: ResourceRef[], now: number): Write {
  const { live } = app;
  const record = {
    ...live.record,
    restart: live.record.restart && { ...live.record.restart, before: undefined, done: true },
  };
  if (jobs.length > 0) return recreating(app, { move: 'replace', resources: jobs }, record);
  return refresh({ ...app, live: { ...live, record } }, now);
}

export function recreate(app: LiveApp, next: Exclude<Recreation, { move: 'wait' | 'resume' }>): Write {
  const { live } = app;
  if (next.move === 'reapply') return recreating(app, next, live.record);
  const record = { ...live.record, recreate: next.record };
  if (next.move === 'replace') return recreating(app, next, record);
  return {
    kind: 'terminate',
    live,
    patch: { ...annotating({ [RECORD_ANNOTATION]: formatRecord(record) }), ...TERMINATING },
  };
}

/** The force applies to this operation alone: it names its resources, has no retry, and the next operation clears its state. */
function recreating(
  app: LiveApp,
  { move, resources }: { move: 'replace' | 'reapply'; resources: ResourceRef[] },
  record: AppRecord,
): Write {
  const { live, goal, release } = app;
  const request = { release: release.key, version: goal.version, pins: pinsOf(app), prune: false, resources };
  const { sync, info = [], ...rest } = operationOn(live, request);
  const syncOptions = (sync?.syncOptions ?? []).filter((option) => !OVERRIDDEN_OPTIONS[move].test(option));
  const forced = { syncOptions: [...syncOptions, 'Replace=true'], syncStrategy: { hook: { force: true } } };
  const operation = {
    ...rest,
    info: [...info, { name: INFO.recreation, value: move }],
    sync: { ...sync, ...(move === 'replace' ? forced : { syncOptions }) },
  };
  return { kind: 'recreate', live, patch: starting(operation, record) };
}

export interface Repair {
  version: Version;
  resources: ResourceRef[];
  tries: number;
}

export function heal({ live, release }: LiveApp, { tries, ...repair }: Repair, now: number): Write {
  const operation = operationOn(live, { ...repair, release: release.key, pins: live.comparison.pins, prune: false });
  return { kind: 'heal', live, patch: starting(operation, { ...live.record, heal: { at: now, tries } }) };
}

export function markManifestsSuspect({ live }: LiveApp): Write {
  const record = formatRecord({ ...live.record, suspectManifests: true });
  return { kind: 'mark', live, patch: annotating({ [RECORD_ANNOTATION]: record }) };
}

/** Makes Argo CD render the manifests again, and not take them from its cache. */
export function hardRefresh({ live, release }: LiveApp, now: number): Write {
  const record = { ...live.record, suspectManifests: undefined };
  const annotations = { ...refreshing({ ...live, record }, false, release.key, now), [REFRESH_ANNOTATION]: 'hard' };
  return { kind: 'refresh', live, patch: annotating(annotations) };
}

export function terminate(live: Observed): Write {
  return { kind: 'terminate', live, patch: TERMINATING };
}

/** How many refreshes in a row we have asked for under this release and since the last operation. */
export function refreshTries({ record, operation }: Observed, release: string): number {
  const last = record.refresh;
  return last?.release === release && last.after === operation?.mark ? last.tries : 0;
}

function refreshing(live: Observed, hydrate: boolean, release: string, now: number): Record<string, string> {
  const asked = { release, after: live.operation?.mark, at: now, tries: refreshTries(live, release) + 1 };
  return {
    [REFRESH_ANNOTATION]: 'normal',
    ...(hydrate && { [HYDRATE_ANNOTATION]: live.hydrateWith }),
    [RECORD_ANNOTATION]: formatRecord({ ...live.record, refresh: asked }),
  };
}

/** Left in place, the last operation's state would lend the new one its resources, options and results. */
function starting(operation: Operation, record: AppRecord): ApplicationPatch {
  return { operation, status: { operationState: null }, ...annotating({ [RECORD_ANNOTATION]: formatRecord(record) }) };
}

interface SyncRequest {
  release: string;
  version: Version;
  pins: string[];
  prune: boolean;
  resources?: ResourceRef[];
}

function operationOn({ spec, pinnedTo, resourceVersion }: Observed, request: SyncRequest): Operation {
  const { pins, prune, resources } = request;
  const sources = syncedSources(pinnedSpec(spec, pinnedTo));
  const plural = !spec.sourceHydrator && spec.sources?.length;
  return {
    initiatedBy: { username: OPERATOR, automated: true },
    info: [
      { name: INFO.release, value: request.release },
      { name: INFO.version, value: request.version },
      { name: INFO.pins, value: pins.join(' ') },
      { name: INFO.id, value: resourceVersion },
    ],
    sync: {
      prune,
      resources,
      syncOptions: spec.syncPolicy?.syncOptions,
      // Before Argo CD 3.2, a `$ref` source ignores its pin unless the sources come with it.
      ...(plural ? { sources, revisions: pins } : { source: sources[0], revision: pins[0] }),
    },
  };
}
