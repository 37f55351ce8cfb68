/** The kinds that run pods, and what we read of them. */
import type { ResourceRef } from '../../api/application.ts';
import { CONFIG_MAPS, SECRETS, type KubeObject, type Resource } from '../../api/kubernetes.ts';

export const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

export const RESTARTABLE: Resource[] = [
  { group: 'apps', version: 'v1', plural: 'deployments', kind: 'Deployment' },
  { group: 'apps', version: 'v1', plural: 'statefulsets', kind: 'StatefulSet' },
  { group: 'apps', version: 'v1', plural: 'daemonsets', kind: 'DaemonSet' },
  { group: 'argoproj.io', version: 'v1alpha1', plural: 'rollouts', kind: 'Rollout' },
];
export const WORKLOADS: Resource[] = [...RESTARTABLE, { group: 'batch', version: 'v1', plural: 'jobs', kind: 'Job' }];
export const CONFIGS: Resource[] = [CONFIG_MAPS, SECRETS];

export function resourceAmong(resources: Resource[], { group = '', kind }: ResourceRef): Resource | undefined {
  return resources.find((resource) => resource.group === group && resource.kind === kind);
}

export interface Named {
  name?: string;
}

export interface Container {
  env?: { name: string; value?: string; valueFrom?: { configMapKeyRef?: Named; secretKeyRef?: Named } }[];
  envFrom?: { configMapRef?: Named; secretRef?: Named }[];
}

export interface PodTemplate {
  metadata?: { annotations?: Record<string, string> };
  spec?: {
    containers?: Container[];
    initContainers?: Container[];
    volumes?: {
      configMap?: Named;
      secret?: { secretName?: string };
      projected?: { sources?: { configMap?: Named; secret?: Named }[] };
    }[];
  };
}

export interface Workload extends KubeObject {
  kind: string;
  spec: {
    template?: PodTemplate;
    replicas?: number;
    paused?: boolean;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
    restartAt?: string;
    /** An Argo Rollout may take its template from a Deployment. */
    workloadRef?: { kind?: string; name?: string };
  };
  status?: {
    /** A string in an Argo Rollout. */
    observedGeneration?: number | string;
    conditions?: { type: string; status?: string; reason?: string; message?: string }[];
    replicas?: number;
    updatedReplicas?: number;
    readyReplicas?: number;
    availableReplicas?: number;
    desiredNumberScheduled?: number;
    updatedNumberScheduled?: number;
    numberAvailable?: number;
    phase?: string;
    message?: string;
    restartedAt?: string;
  };
}

/** A ConfigMap or a Secret. */
export interface Config extends KubeObject {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

/** Whether a variable or a volume of the pod comes from this ConfigMap or Secret of its namespace. */
export function refersTo({ spec = {} }: PodTemplate, { kind, name }: ResourceRef): boolean {
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const uses = [
    ...containers.flatMap(({ env, envFrom }) => [
      ...(env ?? []).map(({ valueFrom }) => ({
        configMap: valueFrom?.configMapKeyRef,
        secret: valueFrom?.secretKeyRef,
      })),
      ...(envFrom ?? []).map(({ configMapRef, secretRef }) => ({ configMap: configMapRef, secret: secretRef })),
    ]),
    ...(spec.volumes ?? []).flatMap(({ configMap, secret, projected }) => [
      { configMap, secret: { name: secret?.secretName } },
      ...(projected?.sources ?? []),
    ]),
  ];
  return uses.some((use) => (kind === 'Secret' ? use.secret : use.configMap)?.name === name);
}
