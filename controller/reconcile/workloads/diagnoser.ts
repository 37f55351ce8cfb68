/** Finds out why an Application is Degraded by reading its workloads, where Argo CD does not store that. */
import { APPLICATIONS, type Application, type ResourceRef } from '../../api/application.ts';
import { causeOf, type DegradedResource } from '../../argocd/application/degraded.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import type { Destinations } from './destinations.ts';
import { belongsToAnotherApplication, locate } from './live.ts';
import { resourceAmong, WORKLOADS, type Workload } from './workload.ts';

/** Argo CD never calls a StatefulSet or a DaemonSet Degraded. No ConfigMap or Secret is ever read. */
const KINDS = WORKLOADS.filter(({ kind }) => ['Deployment', 'Rollout', 'Job'].includes(kind));
const MAX_WORKLOADS = 20;
/** How many Applications are read at once, each with one request at a time. */
const READS = { inAll: 8, perCluster: 2 };
/** After a refusal, that kind in that namespace is not asked for again for this long. */
const REFUSED_MS = 10 * 60_000;
const IGNORE_HEALTH = 'argocd.argoproj.io/ignore-healthcheck';

export interface DiagnoserOptions {
  /** For the cluster that has the Applications. */
  api: Pick<KubeApi, 'get'>;
  destinations: Pick<Destinations, 'connect'>;
  now: () => number;
}

export class Diagnoser {
  private readonly slots = new Semaphore(READS.inAll, READS.perCluster);
  /** When each refusal came, oldest first. */
  private readonly refusals = new Map<string, number>();

  constructor(private readonly options: DiagnoserOptions) {}

  /** Resolves to undefined if no workload that we may read has failed. Rejects if a cluster can't be asked. */
  causeOf(application: Observed): Promise<string | undefined> {
    return this.slots.run(clusterOf(application), async () => {
      const { namespace, name, uid } = application;
      const whole = await this.options.api.get<Application>({ resource: APPLICATIONS, namespace, name });
      if (whole?.metadata.uid !== uid) return undefined;
      const failed: DegradedResource[] = [];
      for (const ref of workloadsOf(whole)) {
        const workload = await this.read(application, ref);
        const message = workload && countsFor(whole, workload) ? failureOf(ref, workload) : undefined;
        if (message !== undefined) failed.push({ ...ref, message });
      }
      return causeOf(failed);
    });
  }

  private async read(application: Observed, ref: ResourceRef): Promise<Workload | undefined> {
    const { destinations, now } = this.options;
    for (const [key, at] of this.refusals) {
      if (now() - at < REFUSED_MS) break;
      this.refusals.delete(key);
    }
    const key = JSON.stringify([clusterOf(application), ref.namespace, ref.kind]);
    if (this.refusals.has(key)) return undefined;
    try {
      return await destinations.connect(application.spec.destination).api.get<Workload>(locate(ref));
    } catch (error) {
      if (!hasStatus(error, 401, 403)) throw error;
      this.refusals.set(key, now());
      return undefined;
    }
  }
}

function clusterOf({ spec: { destination } }: Observed): string {
  return destination?.name || (destination?.server ?? '');
}

/** Hooks don't count for the health. A resource that the project does not permit has the status Unknown, and is not read. */
function workloadsOf({ status }: Application): ResourceRef[] {
  return (status?.resources ?? [])
    .filter((resource) => !resource.hook && ['Synced', 'OutOfSync'].includes(resource.status ?? ''))
    .filter((resource) => resource.namespace && resourceAmong(KINDS, resource))
    .slice(0, MAX_WORKLOADS);
}

function countsFor(application: Application, workload: Workload): boolean {
  return (
    workload.metadata.annotations?.[IGNORE_HEALTH] !== 'true' && !belongsToAnotherApplication(workload, application)
  );
}

/** What a workload says of its failure, if it has one that Argo CD calls Degraded. */
function failureOf({ kind }: ResourceRef, { metadata, spec, status = {} }: Workload): string | undefined {
  const { conditions = [], observedGeneration, phase, message = '' } = status;
  const describe = (found: typeof conditions): string =>
    found.map((condition) => [condition.reason, condition.message].filter(Boolean).join(': ')).join(' ');
  const holding = (wanted: string): typeof conditions =>
    conditions.filter((condition) => condition.type === wanted && condition.status === 'True');
  if (kind === 'Job') return holding('Failed').length > 0 ? describe(holding('Failed')) || 'Failed' : undefined;
  if (Number(observedGeneration) !== metadata.generation) return undefined;
  if (kind === 'Rollout') return phase === 'Degraded' ? message : undefined;
  const late = conditions.filter(({ reason }) => reason === 'ProgressDeadlineExceeded');
  // ReplicaFailure says why no pod could be created, such as a quota.
  return late.length > 0 && !spec.paused ? describe([...late, ...holding('ReplicaFailure')]) : undefined;
}
