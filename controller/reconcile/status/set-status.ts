/** The ApplicationSet's own status, as Argo CD's UI reads it. No decision depends on it. */
import { APPLICATIONS } from '../../api/application.ts';
import type {
  ApplicationSet,
  ApplicationSetStatus,
  ApplicationStatusEntry,
  ResourceEntry,
} from '../../api/applicationset.ts';
import type { Condition } from '../../api/kubernetes.ts';
import type { ApplicationProgress, ApplicationReason } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import type { Explained } from '../../rollout/status/rollout-progress.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import { generationConditions, rolloutConditions, withTransitionTimes, wholeSeconds } from './conditions.ts';
import type { StatusInput } from './input.ts';

/** 1 MiB, less room for the conditions and the managed fields. */
const OBJECT_BYTES = 2 ** 20 - 64 * 2 ** 10;

/** It is negative once an entry has been left out. */
interface Room {
  bytes: number;
}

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
  const children = input.children();
  const applicationStatus = applicationEntries(set, input, now, room);
  const resources = resourceEntries(children, maxResources, room);

  const conditions = [...generationConditions(input), ...rolloutConditions(input)];
  if (room.bytes < 0 || resources.length < children.size) {
    const message = `The lists show only some of the ${children.size} Applications, unfinished ones first. The rollout does not depend on them.`;
    conditions.push({ type: 'StatusTruncated', status: 'True', reason: 'TooManyApplications', message });
  }
  return {
    conditions: withTransitionTimes(conditions, set.status?.conditions, now),
    applicationStatus: applicationStatus.length > 0 ? applicationStatus : undefined,
    resources: resources.length > 0 ? resources : undefined,
    resourcesCount: children.size || undefined,
    health: healthOf(conditions, input),
  };
}

/** Only the entries that fit are made, so a set of 50,000 costs no more than one of 5,000. */
function applicationEntries(
  set: ApplicationSet,
  input: StatusInput,
  now: number,
  room: Room,
): ApplicationStatusEntry[] {
  const { progress, verdict, unselected, isUnplanned } = input;
  const previous = set.status?.applicationStatus ?? [];
  if (!verdict || verdict.reason === 'ProgressiveSyncsDisabled') return [];
  const before = new Map(previous.map((entry) => [entry.application, entry]));
  const entryOf = ({ name, step, reason, message, wanted }: Explained): ApplicationStatusEntry => {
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
  };
  const hasNoPlan = !progress && unselected.length === 0;
  const kept = previous.filter((entry) => hasNoPlan || (isUnplanned?.(entry.application) && isInAStep(entry)));
  const standings = progress?.standings().groupedBy(hasFinished);
  function* entries(finished: boolean): Iterable<ApplicationStatusEntry> {
    for (const name of standings?.get(finished)?.keys() ?? []) {
      const explained = progress?.explain(name);
      if (explained) yield entryOf(explained);
    }
    for (const name of finished ? [] : unselected) {
      const message = `${name} is in no step, so it is never synced.`;
      yield entryOf({ name, step: UNSELECTED, reason: 'Unselected', message, wanted: '' });
    }
    yield* kept.filter(({ status }) => finished === (status === 'Healthy'));
  }
  const fitting = entriesThatFit([entries(false), entries(true)], room);
  if (hasNoPlan && room.bytes >= 0) return previous;
  const rankOf = (entry: ApplicationStatusEntry): number => Number(!isUnplanned && !isInAStep(entry));
  return fitting.sort((a, b) => rankOf(a) - rankOf(b) || (a.application < b.application ? -1 : 1));
}

function isInAStep({ step }: ApplicationStatusEntry): boolean {
  return step !== String(UNSELECTED);
}

function hasFinished({ reason }: ApplicationProgress): boolean {
  return STOCK_STATUS_BY_REASON[reason] === 'Healthy';
}

function resourceEntries(children: SortedMap<Observed>, most: number, room: Room): ResourceEntry[] {
  if (room.bytes < 0) return [];
  const last = most > 0 ? children.list(most).at(-1)?.name : undefined;
  function* entries(healthy: boolean): Iterable<ResourceEntry> {
    for (const live of children.groupedBy(isHealthy).get(healthy)?.values() ?? []) {
      if (last !== undefined && live.name > last) return;
      yield resourceEntry(live);
    }
  }
  return entriesThatFit([entries(false), entries(true)], room).sort((a, b) => (a.name < b.name ? -1 : 1));
}

function isHealthy({ health }: Observed): boolean {
  return health === 'Healthy';
}

function resourceEntry({ name, namespace, comparison, health }: Observed): ResourceEntry {
  const { group, version, kind } = APPLICATIONS;
  const status = comparison.status || undefined;
  return { group, version, kind, namespace, name, status, health: health ? { status: health } : undefined };
}

/** Reads the lists in turn, until `room` is used up. */
function entriesThatFit<Entry>(lists: Iterable<Entry>[], room: Room): Entry[] {
  const kept: Entry[] = [];
  for (const list of lists) {
    for (const entry of list) {
      room.bytes -= bytesOf(entry) + 1;
      if (room.bytes < 0) return kept;
      kept.push(entry);
    }
  }
  return kept;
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
