/**
 * Which controls a person may send in a set that has Applications in other projects. The server enforces this, and the
 * page uses it to leave out the buttons that would be refused.
 */
import type { Control } from '../controls/control.ts';
import type { ApplicationView } from '../view/model.ts';
import type { Hidden } from './protocol.ts';

export function isAllInReach({ applications, lanes, steerable }: Hidden): boolean {
  return steerable || (applications === 0 && lanes === 0);
}

/** `hidden` and `applications` are those of the set or the lane that the control is sent to. */
export function whyOutOfReach(
  { action, step, application }: Control,
  hidden: Hidden | undefined,
  applications: Pick<ApplicationView, 'name' | 'step'>[],
): string | undefined {
  if (!hidden) return undefined;
  // A deletion is confirmed for the whole set, and nobody should confirm one that they can't see.
  if (action === 'approveDeletions') return 'the set has Applications in other projects, which this may delete';
  if (isAllInReach(hidden)) return undefined;
  if (action === 'approve') {
    const others = step === undefined ? hidden.applications : hidden.inSteps[step - 1];
    if (others) return 'the step has Applications in other projects';
    return hidden.dropped > 0 ? 'the release deletes Applications in other projects' : undefined;
  }
  if (application === undefined || !['skip', 'hold', 'unhold'].includes(action)) {
    return 'this acts on Applications in other projects too';
  }
  if (action === 'unhold') return undefined;
  const own = applications.find(({ name }) => name === application)?.step ?? 1;
  const isAwaited = hidden.inSteps.slice(Math.max(own, 1) - 1).some((count) => count > 0);
  return isAwaited ? `Applications in other projects wait for ${application}, and would go on without it` : undefined;
}
