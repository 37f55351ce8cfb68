/** A step's `approvers`: whose approval counts, and how many are missing. */
import type { Approvers } from '../../api/policy.ts';
import type { Action, ApproverCount, RecordedSignature, Release } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { actionsOfAttempt } from './release.ts';

/** Those of the release's current attempt, whoever gave them. */
export function approvalsIn(release: Release, step: number): Action[] {
  return actionsOfAttempt(release).filter((one) => one.action === 'Approve' && one.step === step);
}

export function isAmong({ by = '', verified, groups: theirs = [] }: RecordedSignature, approvers: Approvers): boolean {
  const { users = [], groups = [] } = approvers;
  return verified === true && (users.includes(by) || groups.some((group) => theirs.includes(group)));
}

/** A person counts once for each entry, however often they have signed. */
export function countApprovers(entries: Approvers[], signatures: RecordedSignature[]): ApproverCount[] {
  return entries.map((approvers) => {
    const { users, groups, minimum = 1 } = approvers;
    const approvedBy = [...new Set(signatures.filter((one) => isAmong(one, approvers)).map(({ by = '' }) => by))];
    return { users, groups, minimum, approvedBy, missing: Math.max(minimum - approvedBy.length, 0) };
  });
}

/** Without `approvers`, one signature of anyone is enough. */
export function areEnough(signatures: RecordedSignature[], entries: Approvers[] = []): boolean {
  return signatures.length > 0 && countApprovers(entries, signatures).every(({ missing }) => missing === 0);
}

/** As in `the group release-team, alice or bob`. */
export function describeApprovers({ users = [], groups = [] }: Approvers): string {
  const all = [...groups.map((group) => `the group ${group}`), ...users];
  const [listed, last] =
    all.length > 5 ? [all.slice(0, 4), `${all.length - 4} others`] : [all.slice(0, -1), all.at(-1)];
  return [listed.join(', '), last].filter(Boolean).join(' or ');
}

/** As in `1 more from the group release-team`. */
export function describeMissing(counts: ApproverCount[]): string {
  const parts = counts.flatMap((count) => {
    const { approvedBy, missing, users } = count;
    const others = describeApprovers({ ...count, users: users?.filter((user) => !approvedBy.includes(user)) });
    return missing > 0 ? `${missing}${approvedBy.length > 0 ? ' more' : ''} from ${others}` : [];
  });
  return parts.join(', and ');
}

/** As in `Approved by alice. Approvals still needed: 1 more from the group release-team.` */
export function describeCounts(counts: ApproverCount[]): string {
  const names = [...new Set(counts.flatMap(({ approvedBy }) => approvedBy))];
  const missing = describeMissing(counts);
  return [
    ...(names.length > 0 ? [`Approved by ${formatList(names, 10)}.`] : []),
    ...(missing ? [`Approvals still needed: ${missing}.`] : []),
  ].join(' ');
}
