/** Argo CD's Application and AppProject. Only the fields that we read are named; the others pass through. */
import type { KubeObject, Resource } from './kubernetes.ts';

const argo = { group: 'argoproj.io', version: 'v1alpha1' };
export const APPLICATIONS: Resource = { ...argo, plural: 'applications', kind: 'Application' };
export const APP_PROJECTS: Resource = { ...argo, plural: 'appprojects', kind: 'AppProject' };

export const RESOURCES_FINALIZER = 'resources-finalizer.argocd.argoproj.io';
export const REFRESH_ANNOTATION = 'argocd.argoproj.io/refresh';
export const HYDRATE_ANNOTATION = 'argocd.argoproj.io/hydrate';
export const SKIP_RECONCILE_ANNOTATION = 'argocd.argoproj.io/skip-reconcile';

export interface Source {
  repoURL?: string;
  targetRevision?: string;
  path?: string;
  chart?: string;
  ref?: string;
  /** A version range is matched against the tags that begin with this. */
  tagPrefix?: string;
}

export interface Destination {
  server?: string;
  name?: string;
  namespace?: string;
}

export interface Automated {
  enabled?: boolean;
  prune?: boolean;
  selfHeal?: boolean;
  allowEmpty?: boolean;
}

export interface Retry {
  limit?: number;
  refresh?: boolean;
  backoff?: { duration?: string; factor?: number; maxDuration?: string };
}

export interface SyncPolicy {
  automated?: Automated;
  syncOptions?: string[];
  retry?: Retry;
  managedNamespaceMetadata?: object;
}

export interface SourceHydrator {
  drySource: Source;
  syncSource: { targetBranch: string; path: string; repoURL?: string };
  hydrateTo?: { targetBranch: string };
}

export interface ApplicationSpec {
  project?: string;
  destination?: Destination;
  source?: Source;
  sources?: Source[];
  sourceHydrator?: SourceHydrator;
  syncPolicy?: SyncPolicy;
  ignoreDifferences?: object[];
  revisionHistoryLimit?: number;
}

export interface ResourceRef {
  group?: string;
  kind: string;
  name: string;
  namespace?: string;
}

/** Argo CD names sources and revisions in the singular or the plural, as the spec does. */
export interface Revisioned {
  revision?: string;
  revisions?: string[];
  source?: Source;
  sources?: Source[];
}

export interface Operation {
  initiatedBy?: { username?: string; automated?: boolean };
  info?: { name: string; value: string }[];
  retry?: Retry;
  sync?: Revisioned & {
    prune?: boolean;
    dryRun?: boolean;
    syncOptions?: string[];
    resources?: ResourceRef[];
    manifests?: string[];
    syncStrategy?: { apply?: object; hook?: { force?: boolean } };
  };
}

export interface OperationState {
  operation: Operation;
  phase: 'Running' | 'Terminating' | 'Succeeded' | 'Failed' | 'Error';
  message?: string;
  startedAt: string;
  finishedAt?: string;
  retryCount?: number;
  syncResult?: Revisioned & {
    resources?: (ResourceRef & { status?: string; message?: string; hookType?: string; hookPhase?: string })[];
  };
}

export interface ApplicationStatus {
  sync?: {
    status?: string;
    revision?: string;
    revisions?: string[];
    comparedTo?: Pick<ApplicationSpec, 'source' | 'sources' | 'destination' | 'ignoreDifferences'>;
  };
  health?: { status?: string; message?: string; lastTransitionTime?: string };
  reconciledAt?: string;
  controllerNamespace?: string;
  conditions?: { type: string; message: string }[];
  resources?: (ResourceRef & {
    status?: string;
    requiresPruning?: boolean;
    hook?: boolean;
    syncWave?: number;
    health?: { status?: string; message?: string };
  })[];
  history?: (Revisioned & { id: number; deployStartedAt?: string })[];
  operationState?: OperationState;
  sourceHydrator?: {
    lastSuccessfulOperation?: { drySHA?: string; hydratedSHA?: string; sourceHydrator?: SourceHydrator };
    lastComparedDryRevision?: string;
    currentOperation?: { phase?: string; message?: string };
  };
}

export interface Application extends KubeObject {
  spec: ApplicationSpec;
  operation?: Operation;
  status?: ApplicationStatus;
}

export interface SyncWindow {
  kind?: string;
  schedule?: string;
  duration?: string;
  timeZone?: string;
  applications?: string[];
  namespaces?: string[];
  clusters?: string[];
  andOperator?: boolean;
}

export interface GpgPolicy {
  mode: string;
  keys?: string[];
}

export interface GitPolicy {
  repos: { url: string }[];
  gpg: GpgPolicy;
}

export interface AppProject extends KubeObject {
  spec?: {
    syncWindows?: SyncWindow[];
    signatureKeys?: { keyID: string }[];
    sourceIntegrity?: { git?: { policies?: GitPolicy[] } };
  };
}

export function resourceName({ kind, name }: ResourceRef): string {
  return `${kind} ${name}`;
}
