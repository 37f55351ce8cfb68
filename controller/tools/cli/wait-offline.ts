/**
 * Argo CD can't compare an Application on an unreachable cluster, so nothing shows whether a commit changes it. A release would go on
 * without it as far as its step's `maxFailures` allows, and so does `wait`.
 */
import type { Observed } from '../../argocd/application/observed.ts';
import { isClusterUnreachable } from '../../argocd/application/unreachable.ts';
import { formatList } from '../../lib/text.ts';
import { maxFailuresIn } from '../../rollout/topology/gates.ts';
import type { SetView } from '../view/model.ts';

export interface Offline {
  tolerated: string[];
  awaited: string[];
}

/** `members` are the Applications that would be waited for. */
export function offlineAmong(members: Observed[], { steps, applications }: SetView): Offline {
  const names = new Set(members.filter(isOffline).map(({ name }) => name));
  const offline: Offline = { tolerated: [], awaited: [] };
  for (const { step, gates } of names.size > 0 ? steps : []) {
    const inStep = applications.filter((one) => one.step === step);
    const own = inStep.flatMap(({ name }) => (names.has(name) ? name : []));
    const failures = own.length + inStep.filter(({ reason }) => reason === 'Tolerated').length;
    offline[failures <= maxFailuresIn(gates) ? 'tolerated' : 'awaited'].push(...own);
  }
  return offline;
}

function isOffline({ comparison: { status, error } }: Observed): boolean {
  return status === 'Unknown' && isClusterUnreachable(error);
}

/** This and `awaitedText` return a sentence to append, or nothing. */
export function toleratedText(names: string[]): string {
  return names.length > 0 ? ` That leaves out ${formatList(names)}, whose cluster is unreachable.` : '';
}

export function awaitedText(names: string[]): string {
  if (names.length === 0) return '';
  return ` Argo CD can't reach the cluster of ${formatList(names)}. To go on without that cluster, hold it.`;
}
