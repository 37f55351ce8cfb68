import type { ReleaseView } from './model.ts';

/** When the release stopped going through its steps. A rollback of a complete release comes later, and does not count. */
export function endOf({ completedAt, stoppedAt, finishedAt }: ReleaseView): string | undefined {
  return completedAt ?? stoppedAt ?? finishedAt;
}
