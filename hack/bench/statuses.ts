/** What Argo CD's application controller writes on an Application of a dozen resources. */
import type { ApplicationSpec, ApplicationStatus, Operation } from '../../controller/api/application.ts';

export interface Subject {
  name: string;
  spec: ApplicationSpec;
  history: NonNullable<ApplicationStatus['history']>;
}

/** Fields of the status, each of which replaces the field of that name. */
type Fields = Record<string, unknown>;

const HISTORY_LIMIT = 10;

/** The first is the one that every commit changes. */
const KINDS = [
  ['apps', 'v1', 'Deployment'],
  ['apps', 'v1', 'StatefulSet'],
  ['', 'v1', 'ConfigMap'],
  ['', 'v1', 'Secret'],
  ['', 'v1', 'Service'],
  ['', 'v1', 'ServiceAccount'],
  ['autoscaling', 'v2', 'HorizontalPodAutoscaler'],
  ['networking.k8s.io', 'v1', 'Ingress'],
  ['networking.k8s.io', 'v1', 'NetworkPolicy'],
  ['policy', 'v1', 'PodDisruptionBudget'],
  ['rbac.authorization.k8s.io', 'v1', 'Role'],
  ['rbac.authorization.k8s.io', 'v1', 'RoleBinding'],
] as const;

const wholeSeconds = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, '');

export function comparison({ name, spec, history }: Subject, revision: string, now: number): Fields {
  const { source, destination } = spec;
  const deployed = history.at(-1)?.revision;
  const synced = deployed === revision;
  return {
    controllerNamespace: 'argocd',
    health: { status: deployed ? 'Healthy' : 'Missing' },
    reconciledAt: wholeSeconds(now),
    resourceHealthSource: 'appTree',
    resources: KINDS.map(([group, version, kind], index) => ({
      group: group || undefined,
      version,
      kind,
      name,
      namespace: destination?.namespace,
      status: synced || (deployed && index > 0) ? 'Synced' : 'OutOfSync',
    })),
    sourceType: 'Directory',
    summary: deployed ? { images: [`registry.example.com/service:${deployed.slice(0, 7)}`] } : {},
    sync: { status: synced ? 'Synced' : 'OutOfSync', revision, comparedTo: { source, destination } },
  };
}

export interface Sync {
  operation: Operation;
  revision: string;
  askedAt: number;
  fillsHistory: boolean;
}

/** The end of a sync, and the comparison with `newest` that follows it. */
export function completion(subject: Subject, sync: Sync, newest: string, now: number): Fields {
  const { name, spec } = subject;
  const { operation, revision } = sync;
  const source = operation.sync?.source ?? spec.source;
  const [startedAt, finishedAt] = [wholeSeconds(sync.askedAt), wholeSeconds(now)];
  const id = (subject.history.at(-1)?.id ?? -1) + 1;
  const { initiatedBy } = operation;
  const entry = { id, revision, source, initiatedBy, deployStartedAt: startedAt, deployedAt: finishedAt };
  const added = Array.from({ length: sync.fillsHistory ? HISTORY_LIMIT : 1 }, (_, n) => ({ ...entry, id: id + n }));
  const history = [...subject.history, ...added].slice(-HISTORY_LIMIT);
  const resources = KINDS.map(([group, version, kind], index) => ({
    group,
    version,
    kind,
    name,
    namespace: spec.destination?.namespace,
    status: 'Synced',
    hookPhase: 'Running',
    syncPhase: 'Sync',
    message: `${kind.toLowerCase()}/${name} ${id === 0 ? 'created' : index === 0 ? 'configured' : 'unchanged'}`,
  }));
  const outcome = { phase: 'Succeeded', message: 'successfully synced (all tasks run)', startedAt, finishedAt };
  return {
    history,
    operationState: { operation, ...outcome, syncResult: { revision, source, resources } },
    ...comparison({ name, spec, history }, newest, now),
  };
}
