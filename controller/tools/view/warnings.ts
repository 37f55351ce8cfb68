import type { SetView } from './model.ts';

/** These warnings are shown first, since they mean that a gate that someone relies on may not be in force. */
export function isProminent({ reason }: SetView['warnings'][number]): boolean {
  return ['MisspeltPolicyStep', 'MisspeltPrerequisite', 'MisspeltPolicyAnnotation'].includes(reason);
}
