/** Reads a rollout's state from its status, and says what to do about state that can't be read. */
import {
  ACTIONS,
  DISCARD_LEDGER_ANNOTATION,
  RECORD_ANNOTATION,
  ROLLOUTS,
  type ApplicationSetRollout,
  type Release,
  type RolloutReason,
  type RolloutStatus,
} from '../../api/rollout.ts';
import { ledgerOf } from '../../api/stored/lists.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { digest } from '../../lib/digest.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { formatList } from '../../lib/text.ts';
import { releasesInFlight } from '../../rollout/release/in-flight.ts';
import { NO_STATE, withRelease, type RolloutState } from '../../rollout/release/rollout-state.ts';

/** The reasons for a halt that concern the whole set, and say nothing about the release. */
const SET_LEVEL_REASONS: RolloutReason[] = [
  ...([
    'InvalidSet',
    'InvalidPolicy',
    'NothingSelected',
    'GenerationFailed',
    'SourceUnresolved',
    'WriteFailed',
  ] as const),
  ...([
    'ReconcileFailed',
    'StateUnreadable',
    'ProgressiveSyncsDisabled',
    'SharingPrecondition',
    'CompetingController',
  ] as const),
];

export interface StoredState {
  state: RolloutState;
  /** Describes what can't be read. If this is set, `state` may only be written back unchanged, and not planned from. */
  unreadable?: string;
}

/** `problem` says why the ledger's pieces could not be read. */
export function storedStateOf(status: RolloutStatus, problem?: string): StoredState {
  const { history, paused, pause, holds, earlierReleases, stages, storedReleases, lanes } = status;
  const release = status.release && withHalt(status.release, status);
  const ledger = ledgerOf(status);
  const state = {
    release,
    ledger: ledger ?? NO_STATE.ledger,
    history,
    paused,
    pause,
    holds,
    earlierReleases,
    stages,
    storedReleases,
    lanes,
  };
  const unknown = releasesInFlight(state)
    .flatMap(({ actions = [] }) => actions)
    .find(({ action }) => !ACTIONS.includes(action));
  if (unknown)
    return {
      state,
      unreadable: `status.release.actions has the unknown action ${JSON.stringify(unknown.action.slice(0, 40))}`,
    };
  if (ledger || !release) return { state };
  return {
    state,
    unreadable:
      problem ?? `status.ledger is ${status.ledger ? 'damaged, or in the format of a later version' : 'missing'}`,
  };
}

/** Version 0.1.0 did not write `release.halt`, so it is filled in from `status.message`. */
function withHalt(release: Release, { phase, reason, message }: RolloutStatus): Release {
  const implied =
    phase === 'Halted' && !release.verdict && release.halt === undefined && !SET_LEVEL_REASONS.includes(reason);
  return implied ? { ...release, halt: message } : release;
}

/** Drops what can't be read. The release is kept, and so is its abort or rollback. */
export function withoutUnreadable(state: RolloutState): RolloutState {
  const readable = releasesInFlight(state).map((release) => ({
    ...release,
    actions: release.actions?.filter(({ action }) => ACTIONS.includes(action)),
  }));
  return readable.reduce(withRelease, state);
}

export function discardTokenOf({ status }: ApplicationSetRollout): string {
  return digest([status?.ledger ?? '', status?.release?.startedAt]);
}

export function unreadableRollout(what: string, rollout: ApplicationSetRollout): string {
  const { namespace = '', name } = rollout.metadata;
  const kind = (rollout.kind ?? ROLLOUTS.kind).toLowerCase();
  return (
    `The rollout holds, since its state can't be read: ${what}. Restore it from a backup or, if a later version wrote it, run that version. ` +
    `To go on without it, which forgets approvals, soaks and syncs by hand but keeps the release and its abort or rollback: ` +
    `kubectl annotate ${kind} -n ${namespace} ${name} --overwrite ${DISCARD_LEDGER_ANNOTATION}=${discardTokenOf(rollout)}`
  );
}

function hasUnknownFormat({ record }: Observed): boolean {
  return record.unknownFormat !== undefined;
}

export function unreadableRecords(children: SortedMap<Observed>): string | undefined {
  const names = [...children.where(hasUnknownFormat).keys()];
  if (names.length === 0) return undefined;
  return (
    `The rollout holds, since the annotation ${RECORD_ANNOTATION} on ${formatList(names)} is in the format of a later version. ` +
    `Run that version, or remove the annotation, which forgets what a rollback would return the Application to.`
  );
}
