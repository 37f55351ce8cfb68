/** Which steering extension a control goes through. */
import { STEERING_EXTENSION, type GroupExtension } from '../server/protocol.ts';
import type { StepView } from '../view/model.ts';

export interface Caller {
  user: string | undefined;
  groupExtensions: GroupExtension[];
  /** The extensions that Argo CD lets the user invoke. */
  invocable: string[];
}

/**
 * `gate` is the step that an approval or a promotion lets the release into.
 *
 * Undefined if the user may invoke no extension that takes the control. Only a group's own extension proves that the
 * user is in that group, and a call proves one group. So a group that still lacks this user's approval comes first.
 */
export function extensionFor(
  gate: Pick<StepView, 'approvers'> | undefined,
  { user, groupExtensions, invocable }: Caller,
): string | undefined {
  const all = gate?.approvers ?? [];
  const lacking = all.filter(({ missing, approvedBy }) => missing > 0 && !approvedBy.some((name) => name === user));
  const ofGroups = [...lacking, ...all].flatMap(({ groups }) =>
    groupExtensions.filter(({ group }) => groups?.includes(group)).map(({ extension }) => extension),
  );
  return [...ofGroups, STEERING_EXTENSION].find((extension) => invocable.includes(extension));
}
