/** Notifications come from the difference between two stored statuses, so a restart repeats none. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { NotifyEvent } from '../../api/policy.ts';
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Policy } from '../../rollout/topology/set-config.ts';
import type { Notice } from '../outbound/notice.ts';
import type { World } from '../world/world.ts';

/** `detailsOf` is given each event's message. It must resolve soon, and never reject. */
export function notify(
  { outbound }: World,
  { metadata: { name: set, namespace = '' } }: ApplicationSet,
  policy: Policy | undefined,
  before: RolloutStatus | undefined,
  after: RolloutStatus,
  detailsOf: (message: string) => Promise<Partial<Notice>>,
): void {
  const targets = policy?.spec?.notify;
  if (!targets?.length) return;
  const { step, revision, release } = after;
  for (const [event, message] of eventsBetween(before, after)) {
    const notice = { event, set, namespace, release: release?.id ?? 0, step, revision, message };
    outbound.notify(targets, policy?.namespace ?? '', notice, detailsOf(message));
  }
}

function* eventsBetween(before: RolloutStatus | undefined, after: RolloutStatus): Iterable<[NotifyEvent, string]> {
  const { release, phase, reason, step, message } = after;
  const known = before?.release?.id === release?.id ? before : undefined;
  if (release && !known) yield ['started', `Release ${release.id} (${release.cause}) has started.`];
  for (const times of release?.steps ?? []) {
    const seen = known?.release?.steps.some((earlier) => earlier.step === times.step);
    if (!seen) yield ['stepOpened', `Step ${times.step} of ${after.steps.length} has opened.`];
  }
  // An automatic rollback begins in the same plan that finds the failure, so no status ever shows the phase Halted.
  // Send `halted` when the rollback first appears.
  const last = release?.actions?.at(-1);
  const fresh = last?.at !== known?.release?.actions?.at(-1)?.at;
  if (fresh && last?.action === 'Rollback' && last.id === undefined && known?.phase !== 'Halted') {
    yield ['halted', last.reason ?? message];
  }
  if (release?.completedAt && !known?.release?.completedAt) yield ['completed', message];
  if (known?.phase === phase && known.reason === reason && known.step === step) return;
  if (phase === 'Waiting' && (reason === 'Approval' || reason === 'ManualSync')) yield ['approvalNeeded', message];
  if (phase === 'Halted') yield [reason === 'RolledBack' ? 'rolledBack' : 'halted', message];
}
