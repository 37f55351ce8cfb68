/** How names, numbers and times read on the page. */
import type { Detail } from '../protocol.ts';

export const number = (value: number): string => value.toLocaleString('en-US');

export const shortRevision = (revision: string): string =>
  revision.replace(/^((?:sha256:)?[0-9a-f]{7})[0-9a-f]{33,}$/, '$1');

const REASONS = new Map([
  ['EarlierStep', 'Waits for its turn'],
  ['EarlierWave', 'Waits for its wave'],
  ['BrokenFirst', 'Waits for the broken ones'],
  ['RollbackQueued', 'Waits to be rolled back'],
  ['MaxUpdate', 'Waits for a slot'],
  ['Approval', 'Needs approval'],
  ['Prerequisite', 'Waits for a prerequisite'],
  ['LaneStarting', 'Starting'],
  ['ManualSync', 'Needs a sync by hand'],
  ['SourceUnresolved', 'Source can’t be resolved'],
  ['StateUnreadable', 'Stored state can’t be read'],
  ['DeletionHeld', 'Deletion needs confirming'],
  ['Unselected', 'In no step'],
]);

/** `SyncFailed` reads `Sync failed`. */
export function spoken(reason: string): string {
  return REASONS.get(reason) ?? reason.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

/** Where a hold applies: in `lane`, or else in the whole set. Empty for a set without lanes. */
export function inLanes(set: Detail, lane: string | undefined): string {
  if (lane !== undefined) return ' in this lane';
  return (set.lane ?? set.laneSummary) ? ' in all lanes' : '';
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
}

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const moment = (time: string): string => (Number.isNaN(Date.parse(time)) ? time : MOMENT.format(new Date(time)));

/** The end of a period, without its date if the period began on the same day. */
export function endMoment(start: string, end: string): string {
  const [from, to] = [new Date(start), new Date(end)];
  return from.toDateString() === to.toDateString() ? to.toLocaleTimeString() : moment(end);
}
