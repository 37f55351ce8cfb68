/** A control, what its author saw, and why it may be refused. */
import { formatList } from '../../lib/text.ts';
import type { Signature } from '../../api/rollout.ts';

export * from '../../api/command.ts';

/**
 * What the dashboard or a terminal showed when it asked to confirm. A release number is not enough to identify that,
 * since a recreated set counts its releases from 1 again.
 */
export interface Seen {
  uid: string;
  setDeleted?: boolean;
  /** When the release began, if the control applies to a release. For several controls, the times are joined by commas. */
  startedAt?: string;
  /** The `members` of the step, if the control applies to a step. For several controls, they are joined by commas. */
  members?: string;
}

/** Who makes a control. It is empty if the API server does not tell who the caller is. */
export type Signer = Pick<Signature, 'user' | 'groups' | 'via'>;

/** A control that makes no sense for the rollout as it is. Nothing has been changed. */
export class Refusal extends Error {}

export function refuse(message: string): never {
  throw new Refusal(message);
}

export function refuseUnknown(
  kind: string,
  name: string,
  known: ReadonlySet<string> | ReadonlyMap<string, unknown>,
): void {
  if (known.has(name)) return;
  const others = known.size > 0 ? `; they have ${formatList([...known.keys()], 5)}` : '';
  refuse(`the set's steps have no ${kind} ${JSON.stringify(name)}${others}`);
}
