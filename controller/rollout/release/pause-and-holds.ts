/** The controls that last until they are withdrawn. Every other control is a request, which is taken once. */
import type { Action, ApplicationSetRollout, Hold, Note, Pause, RolloutSpec } from '../../api/rollout.ts';
import { canonical } from '../../lib/json.ts';
import { timestamp } from './release.ts';
import { recordedSignature, withRecordedSignature, type Recording } from './signature.ts';

export type PauseAndHolds = Pick<RolloutSpec, 'paused' | 'holds'>;

/** The notes on changes that the controller has yet to act on. An older note would lend its name to someone else's change. */
export function pendingNotes({
  metadata,
  spec,
  status,
}: Pick<ApplicationSetRollout, 'metadata' | 'spec' | 'status'>): Note[] {
  const [taken, newest] = [status?.observedGeneration ?? 0, metadata.generation ?? 0];
  return spec?.notes?.filter(({ generation }) => generation > taken && generation <= newest) ?? [];
}

/** What people ask for, without the notes that are spent. */
export function specOf(rollout: ApplicationSetRollout | undefined): RolloutSpec {
  return rollout?.spec?.notes ? { ...rollout.spec, notes: pendingNotes(rollout) } : (rollout?.spec ?? {});
}

/** The changes from the pause and the holds that are in force to those of the spec, for the history. */
export function pauseAndHoldActions(before: PauseAndHolds, spec: RolloutSpec, recording: Recording): Action[] {
  const { now, namesAreChecked } = recording;
  const at = timestamp(now);
  const signed = (action: Note['action'], { application, cluster }: Hold = {}): Action => {
    const note = spec.notes?.findLast(
      (one) => one.action === action && one.application === application && one.cluster === cluster,
    );
    return { action, application, cluster, at, ...recordedSignature(note ?? {}, namesAreChecked) };
  };
  return [
    ...(!before.paused === !spec.paused ? [] : [signed(spec.paused ? 'Pause' : 'Resume')]),
    ...holdsOnlyIn(before, spec).map((hold) => signed('Unhold', hold)),
    ...holdsOnlyIn(spec, before).map((hold): Action => ({
      ...withRecordedSignature(hold, namesAreChecked),
      action: 'Hold',
      at,
    })),
  ];
}

function holdsOnlyIn({ holds = [] }: PauseAndHolds, other: PauseAndHolds): Hold[] {
  const known = new Set(other.holds?.map(canonical));
  return holds.filter((hold) => !known.has(canonical(hold)));
}

/** Puts the spec's pause and holds into force. A pause outlasts the release whose history has it, so its author is kept here too. */
export function withPauseAndHolds<State extends PauseAndHolds & { pause?: Pause }>(
  state: State,
  spec: RolloutSpec,
  recording: Recording,
): State {
  const begun = pauseAndHoldActions(state, spec, recording).find(({ action }) => action === 'Pause');
  const { at, by, verified, via, reason } = begun ?? {};
  const pause = begun ? { at, by, verified, via, reason } : spec.paused ? state.pause : undefined;
  return { ...state, paused: spec.paused, pause, holds: spec.holds };
}
