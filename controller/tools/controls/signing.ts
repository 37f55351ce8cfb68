/** Puts the caller's name on a control, in the form that the admission policy accepts. */
import type { Request, RolloutStatus, Signature } from '../../api/rollout.ts';
import { approverRefusal, approversFor } from '../../rollout/release/approver-rules.ts';
import { releaseInFlight } from '../../rollout/release/in-flight.ts';
import type { RequestContext } from '../../rollout/release/request-rules.ts';
import { recordedSignature } from '../../rollout/release/signature.ts';
import { refuse, type Signer } from './control.ts';

/** `by` is for the controllers and commands that don't know `user`. */
export function signatureOf({ user, via }: Signer = {}): Pick<Signature, 'by' | 'user' | 'via'> {
  return { by: user, user, via };
}

/** Fails with a `Refusal` if the step's approvers leave this person out. Only the groups that they name are stored. */
export function signedRequest(request: Request, signer: Signer, context: RequestContext): Request {
  const named = new Set(approversFor(request, context).flatMap(({ groups = [] }) => groups));
  const groups = signer.groups?.filter((group) => named.has(group)) ?? [];
  const signed = { ...request, ...signatureOf(signer), groups: groups.length > 0 ? groups : undefined };
  const refusal = approverRefusal(signed, recordedSignature(signed, true), context);
  return refusal === undefined ? signed : refuse(refusal);
}

/** The admission policy keeps another person's request in the spec for as long as the controller may still take it up. */
export function mayRemove(
  request: Request,
  signer: Signer | undefined,
  { status, generation = 1 }: { status: RolloutStatus; generation?: number },
): boolean {
  const isOver = request.release !== undefined && !releaseInFlight(status, request.release);
  const isOwn = request.user === signer?.user && request.via === signer?.via;
  return isOwn || isOver || (status.observedGeneration ?? 0) >= generation;
}
