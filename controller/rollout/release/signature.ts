/** Who has asked for a control, and whether that can be believed. */
import type { Action, RecordedSignature, Signature } from '../../api/rollout.ts';

/** When, and under which conditions, the controller records a control. */
export interface Recording {
  now: number;
  /** The admission policy is in force, so the API server has compared each `user` and `groups` with the caller. */
  namesAreChecked?: boolean;
}

export function recordedSignature({ by, user, groups, via, reason }: Signature, checked = false): RecordedSignature {
  return checked && user !== undefined ? { by: user, verified: true, groups, via, reason } : { by: by ?? user, reason };
}

/** The same control, with its signature as the controller records it. */
export function withRecordedSignature<T extends Signature>(
  signed: T,
  checked = false,
): Omit<T, keyof Signature> & RecordedSignature {
  const { by: _by, user: _user, groups: _groups, via: _via, reason: _reason, ...rest } = signed;
  return { ...rest, ...recordedSignature(signed, checked) };
}

/** The name in the rollback that `onFailure: Rollback` makes. */
export const THE_POLICY = 'the policy';

/** As in `alice (verified)`, `alice (verified, in Argo CD)` or `bob (unverified)`. */
export function markedName({ by, verified, via, action }: RecordedSignature & Partial<Action>): string | undefined {
  if (!by || (by === THE_POLICY && action === 'Rollback')) return by;
  return `${by} (${verified ? `verified${via ? ', in Argo CD' : ''}` : 'unverified'})`;
}
