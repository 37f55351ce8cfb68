/** What must stand out whatever the phase is, since the phase alone would mislead. The terminal and the page share it. */
import { formatList } from '../../lib/text.ts';
import type { ApplicationView, SetView } from './model.ts';
import { isProminent } from './warnings.ts';

type SetFacts = Omit<SetView, 'applications'>;

export interface Alert {
  danger: boolean;
  title: string;
  message: string;
}

/** The phase already says that these Applications are unhealthy. */
const SAYS_UNHEALTHY = ['Degraded', 'SyncFailed', 'ComparisonFailed'];

/** One word for each, for a table or a list. */
export function flagsOf(set: SetFacts): string[] {
  const flags = [
    set.unattended?.reason,
    set.setDeleted && 'SetDeleted',
    set.paused && 'Paused',
    set.heldDeletion && 'DeletionHeld',
    set.holds.length > 0 && 'Held',
    set.unhealthy > 0 && !SAYS_UNHEALTHY.includes(set.reason) && 'Unhealthy',
    ...set.warnings.filter(isProminent).map(({ reason }) => reason),
  ];
  return [...new Set(flags.filter((flag) => typeof flag === 'string'))].filter((flag) => flag !== set.reason);
}

export function alertsOf(set: SetFacts, applications: ApplicationView[]): Alert[] {
  const { unattended, paused, pause, warnings } = set;
  // The set's own message tells of a blocker's failure. Of a blocker that is only paused, say, it does not tell the health.
  const unhealthy = applications.filter(
    ({ name, state, problem }) => problem && !(state === 'Failed' && set.blockers.includes(name)),
  );
  const [first, ...others] = unhealthy;
  // The names come first, since a problem's message may end with a command.
  const names = others.length > 0 ? `${formatList(unhealthy.map(({ name }) => name))}. ` : '';
  const deletion = warnings.find(({ reason }) => reason === 'DeletionHeld');
  const author = `${pause?.by ? ` by ${pause.by}` : ''}${pause?.reason ? ` (${pause.reason})` : ''}`;
  const alerts = [
    unattended &&
      unattended.message !== set.message && { danger: true, title: 'Out of date', message: unattended.message },
    first && { danger: true, title: 'Unhealthy now', message: `${names}${first.problem?.message}` },
    deletion && { danger: true, title: 'A deletion is held', message: deletion.message },
    paused && {
      danger: false,
      title: `Paused${author}`,
      message: 'Nothing is synced or deleted until the rollout is resumed.',
    },
    ...warnings.filter(isProminent).map(({ message }) => ({ danger: false, title: 'Warning', message })),
  ];
  return alerts.filter((alert) => typeof alert === 'object');
}

/** Says that the controller has yet to act on an edit or a control, of the set or of some of its lanes. */
export function pendingChangeOf({ upToDate, lanes = [] }: SetFacts): string | undefined {
  const pending = 'The controller has yet to take up the last change';
  if (!upToDate) return pending;
  const behind = lanes.flatMap((lane) => (lane.upToDate ? [] : lane.name));
  return behind.length > 0 ? `${pending} in ${behind.length > 1 ? 'lanes' : 'lane'} ${formatList(behind)}` : undefined;
}

/** The warnings that no alert has. */
export function otherWarningsOf({ warnings }: SetFacts, applications: ApplicationView[]): SetView['warnings'] {
  const covered = ['DeletionHeld', ...(applications.some(({ problem }) => problem) ? ['Unhealthy'] : [])];
  return warnings.filter((warning) => !isProminent(warning) && !covered.includes(warning.reason));
}

/** A set gets a green tick only if all is well with it. */
export function lookOf(
  set: Pick<SetView, 'phase' | 'unhealthy' | 'unattended' | 'heldDeletion'>,
): SetView['phase'] | 'Warning' {
  if (set.unattended) return 'Unknown';
  return set.phase === 'Completed' && (set.unhealthy > 0 || set.heldDeletion) ? 'Warning' : set.phase;
}
