/** The controls that last until they are withdrawn. Every other control is a request, which is taken once. */
import type { Action, ApplicationSetRollout, Hold, Note, Pause, RolloutSpec } from '../../api/rollout.ts';
import { canonical } from '../../lib/json.ts';
import { timestamp } from './release.ts';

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
export function pauseAndHoldActions(before: PauseAndHolds, spec: RolloutSpec, now: number): Action[] {
  const at = timestamp(now);
  const signed = (action: Note['action'], { application, cluster }: Hold = {}): Action => {
    const { by, reason } =
      spec.notes?.findLast(
        (one) => one.action === action && one.application === application && one.cluster === cluster,
      ) ?? {};
    return { action, application, cluster, at, by, reason };
  };
  return [
    ...(!before.paused === !spec.paused ? [] : [signed(spec.paused ? 'Pause' : 'Resume')]),
    ...holdsOnlyIn(before, spec).map((hold) => signed('Unhold', hold)),
    ...holdsOnlyIn(spec, before).map((hold): Action => ({ ...hold, action: 'Hold', at })),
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
  now: number,
): State {
  const begun = pauseAndHoldActions(state, spec, now).find(({ action }) => action === 'Pause');
  const pause = begun ? { at: begun.at, by: begun.by, reason: begun.reason } : spec.paused ? state.pause : undefined;
  return { ...state, paused: spec.paused, pause, holds: spec.holds };
}
