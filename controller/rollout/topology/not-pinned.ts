import type { Application } from '../../api/application.ts';
import type { Warning } from '../../api/rollout.ts';
import { whyNotPinned } from '../../argocd/application/pins.ts';
import { formatList } from '../../lib/text.ts';

/** For a set whose policy has `pinRevisions`. `applications` are those that a step selects. */
export function notPinnedWarnings(applications: Application[], set: Parameters<typeof whyNotPinned>[2]): Warning[] {
  const byCause = new Map<string, string[]>();
  for (const { metadata, spec } of applications) {
    const cause = whyNotPinned(metadata.name, spec, set);
    if (cause !== undefined && !byCause.get(cause)?.push(metadata.name)) byCause.set(cause, [metadata.name]);
  }
  const message = [...byCause]
    .map(([cause, names]) => `pinRevisions has no effect on ${formatList(names)}, since ${cause}.`)
    .join(' ');
  return message ? [{ reason: 'NotPinned', message }] : [];
}
