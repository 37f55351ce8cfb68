/** The notifications about what people have done to a rollout. */
import type { NotifyEvent } from '../../api/policy.ts';
import type { Action, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import { groupBy } from '../../lib/group-by.ts';
import { canonical } from '../../lib/json.ts';
import { formatList } from '../../lib/text.ts';
import { pauseAndHoldActions } from '../../rollout/release/pause-and-holds.ts';
import { markedName, type Recording } from '../../rollout/release/signature.ts';
import type { Notice } from '../outbound/notice.ts';

type Signature = Pick<Action, 'by' | 'verified' | 'via' | 'reason'>;

/** The part of a notice that differs from event to event. */
export type News = Pick<Notice, 'event' | 'message' | 'step' | 'applications' | keyof Signature>;

const EVENTS: Partial<Record<Action['action'], NotifyEvent>> = {
  Promote: 'promoted',
  Skip: 'skipped',
  Abort: 'aborted',
};

const MOST_NAMES = 10;

/** One command may skip or promote hundreds of Applications, so the actions that differ only in their Application are told as one. */
export function newsOfActions(release: number, actions: Action[]): News[] {
  const groups = groupBy(actions, (one) => canonical([one.action, one.step, signatureIn(one)]));
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    const event = first && EVENTS[first.action];
    if (!first || !event) return [];
    const { step } = first;
    const names = [...new Set(group.flatMap(({ application }) => application ?? []))];
    const subject = names.length > 0 ? formatList(names, MOST_NAMES) : `step ${step}`;
    const done =
      event === 'skipped'
        ? `${subject} ${names.length > 1 ? 'were' : 'was'} skipped in release ${release}`
        : `Release ${release} was ${event === 'promoted' ? `promoted to ${subject}` : event}`;
    return { event, step, applications: names.length > 0 ? names : undefined, ...signed(done, first) };
  });
}

/**
 * A set and a lane each tell of their own `spec.paused`. A lane's actions would not do, since they also have every pause of its set.
 * `notes` are those of the spec that `after` has taken up.
 */
export function newsOfPause(
  before: RolloutStatus,
  after: RolloutStatus,
  { isLane, notes, ...recording }: Recording & { isLane: boolean; notes: RolloutSpec['notes'] },
): News[] {
  const field = isLane ? 'lanePaused' : 'paused';
  return pauseAndHoldActions({ paused: before[field] }, { paused: after[field], notes }, recording).map((action) => {
    const event = action.action === 'Pause' ? 'paused' : 'resumed';
    const subject = isLane ? 'The lane' : after.lanes ? 'The whole set' : 'The rollout';
    const news = signed(`${subject} was ${event}`, action);
    const rest = event === 'resumed' && after.paused ? ' The whole set is still paused.' : '';
    return { event, ...news, message: news.message + rest };
  });
}

/** What people have typed. */
export function textsIn({ by, reason }: Signature): string[] {
  return [by, reason].flatMap((text) => text || []);
}

function signatureIn({ by, verified = false, via, reason }: Action): Signature {
  return { by, verified: by ? verified : undefined, via, reason };
}

function signed(done: string, action: Action): Signature & { message: string } {
  const [by, { reason }] = [markedName(action), action];
  return { ...signatureIn(action), message: `${done}${by ? ` by ${by}` : ''}${reason ? `: "${reason}"` : ''}.` };
}
