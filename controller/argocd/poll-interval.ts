import type { ConfigMap } from '../api/kubernetes.ts';
import { parseDuration } from '../lib/duration.ts';

/** By default, Argo CD looks every two minutes, plus up to a minute of jitter. */
const DEFAULT_MS = 120_000;
const LEAST_MS = 1_000;

/** How often Argo CD looks for new commits, by `timeout.reconciliation` in argocd-cm. With 0, it never does. */
export function pollIntervalOf(config: ConfigMap | undefined): number {
  const ms = parseDuration(config?.data?.['timeout.reconciliation'] ?? '');
  if (Number.isNaN(ms)) return DEFAULT_MS;
  return ms === 0 ? Infinity : Math.max(ms, LEAST_MS);
}
