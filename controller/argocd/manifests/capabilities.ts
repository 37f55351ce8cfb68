/** The version and the APIs of a destination cluster, which a chart can test. */
import type { Destination } from '../../api/application.ts';
import type { Secret } from '../../api/kubernetes.ts';
import { clustersFrom, IN_CLUSTER } from '../clusters.ts';

export interface Capabilities {
  kubeVersion: string;
  /** Each `GROUP/VERSION`, and each `GROUP/VERSION/KIND`. */
  apiVersions: string[];
}

/** Reads a path, such as `/version`, from the API server of a destination. */
export type ReadDestination = (destination: Destination, path: string) => Promise<unknown>;

interface ResourceList {
  resources?: { name: string; kind: string; verbs?: string[] }[];
}

const MAX_AGE_MS = 10 * 60_000;

/** For the commands, which do not use Argo CD's credentials for other clusters. */
export function ownClusterOnly(secrets: Secret[], read: (path: string) => Promise<unknown>): ReadDestination {
  return async (destination, path) => {
    const cluster = clustersFrom(secrets, true).resolve(destination);
    if (!('server' in cluster) || cluster.server !== IN_CLUSTER.server) throw new Error('it is another cluster');
    return read(path);
  };
}

/** Remembers each cluster's answer for a while, and also that a cluster could not be read, which gives undefined. */
export function capabilityCache(
  read: ReadDestination,
): (destination: Destination) => Promise<Capabilities | undefined> {
  const known = new Map<string, { at: number; answer: Promise<Capabilities | undefined> }>();
  return ({ server, name }) => {
    for (const [key, { at }] of known) if (Date.now() - at > MAX_AGE_MS) known.delete(key);
    const key = JSON.stringify([server, name]);
    const entry = known.get(key) ?? {
      at: Date.now(),
      answer: discover((path) => read({ server, name }, path)).catch(() => undefined),
    };
    known.set(key, entry);
    return entry.answer;
  };
}

async function discover(read: (path: string) => Promise<unknown>): Promise<Capabilities> {
  const { gitVersion } = (await read('/version')) as { gitVersion: string };
  const { groups } = (await read('/apis')) as { groups: { versions: { groupVersion: string }[] }[] };
  const groupVersions = ['v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
  const apiVersions: string[] = [];
  for (const version of groupVersions) {
    // An aggregated API whose server is down is left out, and so are the kinds that can't be watched, as in Argo CD.
    const list = (await read(version === 'v1' ? '/api/v1' : `/apis/${version}`).catch(() => ({}))) as ResourceList;
    const watchable = (list.resources ?? []).filter(({ verbs }) => verbs?.includes('list') && verbs.includes('watch'));
    apiVersions.push(...watchable.flatMap(({ kind }) => [version, `${version}/${kind}`]));
  }
  // Helm takes a vendor's suffix, as in v1.34.1-eks-1a2b3c, for a pre-release.
  return { kubeVersion: gitVersion.replace(/[-+].*/, ''), apiVersions: [...new Set(apiVersions)].sort() };
}
