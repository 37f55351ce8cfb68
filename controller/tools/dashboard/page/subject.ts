/** The release that a button is about, and the state that it is in. */
import type { Control } from '../../controls/control.ts';
import type { ApplicationView, ReleaseView, StepView } from '../../view/model.ts';
import { inFlight } from '../../view/releases.ts';
import type { Detail } from '../protocol.ts';

/** These controls are not tied to a release. */
export function isReleaseIndependent({ action }: Control): boolean {
  return ['pause', 'resume', 'hold', 'unhold', 'approveDeletions'].includes(action);
}

/** A control that names no release is for the newest. A rollback to a release is for that of the first step to return. */
export function releaseOf(set: Detail, { release, to, step = 1 }: Control): ReleaseView | undefined {
  const meant = to === undefined ? release : set.steps[step - 1]?.rollbackStops;
  return inFlight(set).find(({ id }) => id === (meant ?? set.release?.id));
}

export function isAllowed(set: Detail, control: Control): boolean {
  if (isReleaseIndependent(control)) return true;
  if (control.to !== undefined) return returnableFrom(set, control.to).length > 0;
  return allows(releaseOf(set, control), control.action);
}

/**
 * The step that an approval or a promotion lets the release into. A promotion also needs the approvers of the steps that
 * it goes round, so those are added to the step's own.
 */
export function gateOf(set: Detail, applications: ApplicationView[], control: Control): StepView | undefined {
  if (control.action !== 'approve' && control.action !== 'promote') return undefined;
  const wanted = control.step ?? applications.find(({ name }) => name === control.application)?.step;
  const gate = set.steps.find(({ step }) => step === wanted);
  if (!gate || control.action === 'approve') return gate;
  const release = releaseOf(set, control);
  const isBehind = ({ step, state, onRelease }: StepView): boolean =>
    !isStopped(release) &&
    (onRelease === release?.id ? ['Passed', 'Excused'].includes(state) : Boolean(release?.passedSteps?.includes(step)));
  const bypassed = set.steps.filter((one) => one.step < gate.step && one.total > 0 && !isBehind(one));
  const approvers = [...bypassed, gate].flatMap((one) => one.approvers ?? []);
  return approvers.length > 0 ? { ...gate, approvers } : gate;
}

export function returnableFrom({ storedReleases }: Detail, to: number): number[] {
  return storedReleases?.find(({ id }) => id === to)?.returnableFrom ?? [];
}

const allows = (release: ReleaseView | undefined, action: Control['action']): boolean =>
  release?.allowedRequests?.includes(action) ?? false;

export const isRollingBack = (release: ReleaseView | undefined): boolean => allows(release, 'retryRollback');
export const isStopped = (release: ReleaseView | undefined): boolean => allows(release, 'redeploy');
