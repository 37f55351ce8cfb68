/** The ApplicationSet's own status, as Argo CD's UI reads it. No decision depends on it. */
import { APPLICATIONS } from '../../api/application.ts';
import type {
  ApplicationSet,
  ApplicationSetStatus,
  ApplicationStatusEntry,
  ResourceEntry,
} from '../../api/applicationset.ts';
import type { Condition } from '../../api/kubernetes.ts';
import type { ApplicationReason } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import { generationConditions, rolloutConditions, withTransitionTimes, wholeSeconds } from './conditions.ts';
import type { StatusInput } from './input.ts';

/** 1 MiB, less room for the conditions and the managed fields. */
const OBJECT_BYTES = 2 ** 20 - 64 * 2 ** 10;

const STOCK_STATUS_BY_REASON: Partial<Record<ApplicationReason, ApplicationStatusEntry['status']>> = {
  Passed: 'Healthy',
  Unselected: 'Waiting',
  EarlierStep: 'Waiting',
  EarlierWave: 'Waiting',
  Stopped: 'Waiting',
  MaxUpdate: 'Waiting',
  BrokenFirst: 'Waiting',
  RollbackQueued: 'Waiting',
  GenerationFailed: 'Waiting',
  Creating: 'Waiting',
  SyncedByHand: 'Waiting',
  InvalidApplication: 'Waiting',
  SourceUnresolved: 'Waiting',
  SyncWindow: 'Pending',
  ManualSync: 'Pending',
  Comparing: 'Pending',
  Hydrating: 'Pending',
  Rendering: 'Pending',
  Approval: 'Waiting',
  Dependency: 'Waiting',
  Prerequisite: 'Waiting',
  PrerequisiteFailed: 'Waiting',
  Paused: 'Waiting',
  Skipped: 'Waiting',
  Held: 'Waiting',
  RolledBack: 'Waiting',
  Promoted: 'Healthy',
};

export function setStatusOf(
  set: ApplicationSet,
  input: StatusInput,
  maxResources: number,
  now: number,
): ApplicationSetStatus {
  const room = { bytes: OBJECT_BYTES - bytesOf(set.spec) - bytesOf(set.metadata) };
  const entries = applicationEntries(set, input, now);
  const children = input.children().list();
  const applicationStatus = entriesThatFit(entries, ({ status }) => status === 'Healthy', room);
  const listed = maxResources > 0 ? children.slice(0, maxResources) : children;
  const resources = entriesThatFit(listed.map(resourceEntry), ({ health }) => health?.status === 'Healthy', room);

  const conditions = [...generationConditions(input), ...rolloutConditions(input)];
  if (applicationStatus.length < entries.length || resources.length < children.length) {
    const message = `The lists show only some of the ${children.length} Applications, unfinished ones first. The rollout does not depend on them.`;
    conditions.push({ type: 'StatusTruncated', status: 'True', reason: 'TooManyApplications', message });
  }
  return {
    conditions: withTransitionTimes(conditions, set.status?.conditions, now),
    applicationStatus: applicationStatus.length > 0 ? applicationStatus : undefined,
    resources: resources.length > 0 ? resources : undefined,
    resourcesCount: children.length || undefined,
    health: healthOf(conditions, input),
  };
}

function applicationEntries(set: ApplicationSet, input: StatusInput, now: number): ApplicationStatusEntry[] {
  const { progress, verdict, unselected, isUnplanned } = input;
  const previous = set.status?.applicationStatus ?? [];
  if (!verdict || verdict.reason === 'ProgressiveSyncsDisabled') return [];
  if (!progress && unselected.length === 0) return previous;
  const before = new Map(previous.map((entry) => [entry.application, entry]));
  const left = { step: UNSELECTED, reason: 'Unselected', wanted: '' } as const;
  const all = [
    ...(progress
      ?.standings()
      .names()
      .flatMap((name) => progress.explain(name) ?? []) ?? []),
    ...unselected.map((name) => ({ ...left, name, message: `${name} is in no step, so it is never synced.` })),
  ];
  const entries = all.map(({ name, step, reason, message, wanted }): ApplicationStatusEntry => {
    const status = STOCK_STATUS_BY_REASON[reason] ?? 'Progressing';
    const last = before.get(name);
    return {
      application: name,
      step: String(step),
      status,
      message,
      lastTransitionTime: (last?.status === status ? last.lastTransitionTime : undefined) ?? wholeSeconds(now),
      targetRevisions: revisionsOfVersion(wanted),
    };
  });
  if (!isUnplanned) return entries;
  const standing = previous.filter(({ application, step }) => isUnplanned(application) && step !== String(UNSELECTED));
  return [...entries, ...standing].sort((a, b) => (a.application < b.application ? -1 : 1));
}

function resourceEntry({ name, namespace, comparison, health }: Observed): ResourceEntry {
  const { group, version, kind } = APPLICATIONS;
  const status = comparison.status || undefined;
  return { group, version, kind, namespace, name, status, health: health ? { status: health } : undefined };
}

/** As many entries as fit into `room`, in their original order. Finished entries are the first to be left out. */
function entriesThatFit<Entry>(
  entries: Entry[],
  isFinished: (entry: Entry) => boolean,
  room: { bytes: number },
): Entry[] {
  const kept = new Set<Entry>();
  for (const entry of [...entries.filter((entry) => !isFinished(entry)), ...entries.filter(isFinished)]) {
    room.bytes -= bytesOf(entry) + 1;
    if (room.bytes < 0) break;
    kept.add(entry);
  }
  return entries.filter((entry) => kept.has(entry));
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function healthOf(conditions: Condition[], { verdict, fault }: StatusInput): ApplicationSetStatus['health'] {
  if (fault) return { status: 'Degraded', message: fault.message };
  if (verdict && verdict.phase !== 'Completed' && verdict.reason !== 'ProgressiveSyncsDisabled') {
    return { status: verdict.phase === 'Halted' ? 'Degraded' : 'Progressing', message: verdict.message };
  }
  const current = conditions.find(({ type }) => type === 'ResourcesUpToDate');
  return { status: current?.status === 'True' ? 'Healthy' : 'Progressing', message: current?.message ?? '' };
}
