/** The work: sets of five equal steps with a Go template, and commits that change all their Applications. */
import { randomUUID } from 'node:crypto';
import { POLICY_ANNOTATION } from '../../controller/api/policy.ts';
import type { JsonObject } from '../../controller/lib/json.ts';
import type { Manifest } from '../stack/client.ts';
import type { Repository } from '../stack/repository.ts';
import { STEP_LABEL } from './protocol.ts';

export const STEPS = 5;
/** The length of a matrix's second list, which gives the last two digits of each id. */
export const MATRIX_WIDTH = 100;

export interface FleetSet {
  name: string;
  size: number;
  repository: Repository;
  /** The source's `helm`. */
  helm?: object;
  /** The set's `ignoreApplicationDifferences`. */
  ignore?: object[];
  /** The set then has the label `addon` with so many values in each step, and names the policy of its own name. */
  addons?: number;
  /** Each add-on is a lane, so the order counts within it. */
  hasLanes?: boolean;
  /** A matrix gives the Applications, since a list of 50,000 would not fit in etcd. The size is a multiple of 500. */
  isMatrix?: boolean;
}

const stepOf = (index: number, size: number): number => Math.floor((index * STEPS) / size) + 1;
const idOf = (index: number): string => String(index).padStart(5, '0');

const addonOf = (index: number, addons: number): string => `addon-${index % addons}`;

export const lastApplication = ({ name, size }: FleetSet): string => `${name}-${idOf(size - 1)}`;

export const namespacesOf = ({ size }: FleetSet): string[] =>
  Array.from({ length: size }, (_, index) => `tenant-${idOf(index)}`);

export function stepSizes({ size }: FleetSet): number[] {
  const steps = Array.from({ length: size }, (_, index) => stepOf(index, size));
  return Array.from({ length: STEPS }, (_, index) => steps.filter((step) => step === index + 1).length);
}

export function commitChange(repository: Repository): Promise<string> {
  const containers = [{ name: 'service', image: `registry.example.com/service:${randomUUID()}` }];
  const labels = { app: 'service' };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', spec };
  return repository.commit({ 'service/deployment.yaml': { ...deployment, metadata: { name: 'service' } } });
}

function matrixOf(size: number): JsonObject {
  const blocks = Array.from({ length: size / MATRIX_WIDTH }, (_, block) => block * MATRIX_WIDTH);
  const first = blocks.map((index) => ({ block: idOf(index).slice(0, -2), step: String(stepOf(index, size)) }));
  const second = Array.from({ length: MATRIX_WIDTH }, (_, index) => ({ id: `{{ .block }}${idOf(index).slice(-2)}` }));
  return { matrix: { generators: [{ list: { elements: first } }, { list: { elements: second } }] } };
}

export function manifestOf(
  { name, size, repository, helm, ignore, addons, isMatrix }: FleetSet,
  labels: Record<string, string>,
  repoURL = repository.url,
): Manifest {
  const elements = Array.from({ length: size }, (_, index) => ({
    ...{ id: idOf(index), step: String(stepOf(index, size)) },
    ...(addons && { addon: addonOf(index, addons), cluster: String(Math.floor(index / addons)) }),
  }));
  const steps = Array.from({ length: STEPS }, (_, index) => ({
    matchExpressions: [{ key: STEP_LABEL, operator: 'In', values: [String(index + 1)] }],
  }));
  return {
    kind: 'ApplicationSet',
    metadata: { name, namespace: 'argocd', labels, annotations: addons ? { [POLICY_ANNOTATION]: name } : undefined },
    spec: {
      goTemplate: true,
      goTemplateOptions: ['missingkey=error'],
      generators: [isMatrix ? matrixOf(size) : { list: { elements } }],
      strategy: { type: 'RollingSync', rollingSync: { steps } },
      // Without finalizers the Applications of one trial go at once, before the next.
      syncPolicy: { preserveResourcesOnDeletion: true },
      ignoreApplicationDifferences: ignore,
      // No `automated`: with it the stock controller rewrites its Applications in a loop.
      template: {
        metadata: {
          name: `${name}-{{ .id }}`,
          labels: { [STEP_LABEL]: '{{ .step }}', ...(addons && { addon: '{{ .addon }}', cluster: '{{ .cluster }}' }) },
        },
        spec: {
          project: 'default',
          source: { repoURL, targetRevision: 'main', path: 'service', helm },
          destination: { server: 'https://kubernetes.default.svc', namespace: '{{ printf "tenant-%s" .id | lower }}' },
        },
      },
    },
  };
}
