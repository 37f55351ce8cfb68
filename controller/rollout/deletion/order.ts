/** The order in which Applications are deleted. */
import { RESOURCES_FINALIZER } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { RolloutSpec } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Write } from '../../argocd/application/writes.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { formatList } from '../../lib/text.ts';
import type { Neighbours } from '../prerequisites/neighbours.ts';
import { holdsOf } from '../release/controls.ts';
import type { SetConfig } from '../topology/set-config.ts';
import { stepOf, UNSELECTED } from '../topology/steps.ts';

export interface DeletionInput {
  set: Pick<ApplicationSet, 'metadata'>;
  config: SetConfig;
  /** What people ask for in the ApplicationSetRollout. */
  spec: RolloutSpec;
  argocd: { clusters: Clusters };
  neighbours?: Neighbours;
}

/** An Application that is to be deleted. */
export interface Dropped {
  live: Observed;
  /** Higher ranks are gone before the deletion of lower ones begins. */
  rank: number;
  clusterGone: boolean;
  preview: boolean;
  /** A new Application with the same destination that has yet to pass. Until then, this one keeps the workloads running. */
  replacement?: string;
  /** The Applications that require this one, and must be gone first. */
  dependants?: string[];
  /** Its lane must finish a release first, at older commits that still generate it. So that lane neither marks nor deletes it yet. */
  isStillGenerated?: boolean;
}

export interface Deletions {
  writes: Write[];
  /** The Applications that must be gone before the next deletions begin. */
  awaited: string[];
}

export function ranked(live: Observed, { config, argocd }: DeletionInput): Dropped {
  const step = config.reverseDeletion ? stepOf(config.steps, live.metadata.labels) : 0;
  const cluster = argocd.clusters.resolve(live.spec.destination);
  return {
    live,
    rank: step === UNSELECTED ? Infinity : step,
    clusterGone: 'gone' in cluster && cluster.gone,
    preview: false,
  };
}

export function planDeletions(dropped: Dropped[]): Deletions {
  const rank = dropped.reduce((highest, application) => Math.max(highest, application.rank), -Infinity);
  const due = dropped.filter((application) => application.rank === rank);
  return {
    writes: due.flatMap(deletionOf),
    awaited: due.length < dropped.length ? due.map(({ live }) => live.name).sort() : [],
  };
}

/** Argo CD can't clear out a cluster that it no longer knows, so its finalizer would stay for good. */
function deletionOf({ live, clusterGone, replacement, dependants }: Dropped): Write[] {
  if (replacement !== undefined || dependants) return [];
  const { finalizers } = live.metadata;
  if (clusterGone && finalizers.includes(RESOURCES_FINALIZER)) {
    const patch = { metadata: { finalizers: finalizers.filter((finalizer) => finalizer !== RESOURCES_FINALIZER) } };
    return [{ kind: 'update', live, patch }];
  }
  return live.deleting ? [] : [{ kind: 'delete', live }];
}

/** The Applications whose deletion is due, and that a pause or a hold puts off. */
export function putOff(writes: Write[], { spec, argocd }: DeletionInput): Observed[] {
  const isHeld = holdsOf(spec, argocd.clusters);
  const due = writes.flatMap((write) => (write.kind === 'delete' || write.kind === 'update' ? [write.live] : []));
  return due.filter((live) => spec.paused === true || isHeld({ name: live.name, live }));
}

export function waitsFor(names: string[]): string {
  return `Deletion goes in reverse order, and waits for ${formatList(names)} to be gone. If that lasts, look at the finalizers there.`;
}
