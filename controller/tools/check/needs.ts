/** The permissions that the controller needs for the sets that were examined. */
import { APP_PROJECTS, APPLICATIONS } from '../../api/application.ts';
import { APPLICATION_SETS } from '../../api/applicationset.ts';
import { DELETION_MARKERS } from '../../api/deletion-guard.ts';
import { DIFFS } from '../../api/diff.ts';
import { CONFIG_MAPS, SECRETS, type Resource } from '../../api/kubernetes.ts';
import { LANE_ROLLOUTS } from '../../api/lane.ts';
import { PIECES } from '../../api/piece.ts';
import { POLICIES, type PolicySpec, type SecretRef } from '../../api/policy.ts';
import { ROLLOUTS } from '../../api/rollout.ts';
import { SNAPSHOTS } from '../../api/snapshot.ts';
import { LIST_SIZES } from '../../api/stored/split.ts';
import { IN_CLUSTER } from '../../argocd/clusters.ts';
import type { GeneratorSources } from '../../generate/sources/sources.ts';
import type { Examination } from '../../runtime/takeover/examiner.ts';

/** The attributes of a request, as a SubjectAccessReview takes them. An empty namespace means all namespaces. */
export interface Need {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  namespace: string;
  name?: string;
}

type Target = Pick<Resource, 'group' | 'plural'> & { subresource?: string };

const WATCH = ['get', 'list', 'watch'];
const WATCHED = [APPLICATIONS, APPLICATION_SETS, ROLLOUTS, POLICIES];
const WATCHED_AT_HOME = [APP_PROJECTS, SECRETS, CONFIG_MAPS];
/** In the namespace of each set. */
const WRITTEN: [Target, string[]][] = [
  [APPLICATIONS, ['create', 'patch', 'delete']],
  [APPLICATION_SETS, ['patch']],
  [{ ...APPLICATION_SETS, subresource: 'status' }, ['patch']],
  [ROLLOUTS, ['create', 'patch', 'delete']],
  [{ ...ROLLOUTS, subresource: 'status' }, ['update']],
  [DELETION_MARKERS, ['get', 'create', 'delete']],
  [SNAPSHOTS, ['get', 'list', 'create', 'patch', 'delete']],
  [{ group: '', plural: 'events' }, ['create', 'patch']],
];
/** In the namespace of each set with lanes. */
const WRITTEN_FOR_LANES: [Target, string[]][] = [
  [LANE_ROLLOUTS, ['create', 'patch', 'delete']],
  [{ ...LANE_ROLLOUTS, subresource: 'status' }, ['update']],
];
/** In the destination namespaces, under `restartOnConfigChange`. */
const RESTARTED: [Target, string[]][] = [
  ...['deployments', 'statefulsets', 'daemonsets'].map((plural): [Target, string[]] => [
    { group: 'apps', plural },
    ['get', 'patch'],
  ]),
  [CONFIG_MAPS, ['get']],
  [SECRETS, ['get']],
];

export class Needs {
  /** The policy of some set has lanes. */
  hasLanes = false;
  /** Some set is large enough to store its state in RolloutPieces. */
  hasPieces = false;
  private readonly needs = new Map<string, Need>();
  private readonly watched: string;

  /** A controller that serves more namespaces than Argo CD's own, `home`, watches all of them. */
  constructor(home: string, servesOtherNamespaces: boolean) {
    this.watched = servesOtherNamespaces ? '' : home;
    for (const target of WATCHED) this.add(target, WATCH, this.watched);
    for (const target of WATCHED_AT_HOME) this.add(target, WATCH, home);
  }

  get all(): Need[] {
    return [...this.needs.values()];
  }

  /** Returns sources that note each object that a generator reads. */
  recording(sources: GeneratorSources): GeneratorSources {
    return {
      ...sources,
      secret: (namespace, name) => {
        this.add(SECRETS, ['get'], namespace, name);
        return sources.secret(namespace, name);
      },
      configMap: (namespace, name) => {
        this.add(CONFIG_MAPS, ['get'], namespace, name);
        return sources.configMap(namespace, name);
      },
      list: (resource, namespace) => {
        this.add(resource, ['list'], namespace);
        return sources.list(resource, namespace);
      },
    };
  }

  addSet({ set, policy, diff, world }: Examination): void {
    for (const [target, verbs] of WRITTEN) this.add(target, verbs, set.metadata.namespace ?? '');
    if (isLarge([...(diff?.members.keys() ?? [])])) this.addPieces(set.metadata.namespace ?? '');
    if (!policy?.spec) return;
    if (policy.spec.lanes) this.addLanes(set.metadata.namespace ?? '');
    if ([...(diff?.gates?.values() ?? [])].some((gates) => gates.diff))
      this.add(DIFFS, ['list', 'create', 'update', 'delete'], set.metadata.namespace ?? '');
    for (const { name } of secretsOf(policy.spec)) this.add(SECRETS, ['get'], policy.namespace, name);
    if (!policy.spec.restartOnConfigChange) return;
    const { clusters } = world.installation();
    for (const { target } of diff?.members.values() ?? []) {
      const { destination = {} } = target?.spec ?? {};
      const cluster = clusters.resolve(destination);
      // Other clusters are reached with their cluster Secrets, and not as this account.
      if (!destination.namespace || 'problem' in cluster || cluster.server !== IN_CLUSTER.server) continue;
      for (const [workload, verbs] of RESTARTED) this.add(workload, verbs, destination.namespace);
    }
  }

  private addPieces(namespace: string): void {
    this.hasPieces = true;
    this.add(PIECES, ['get', 'list', 'create', 'delete'], namespace);
  }

  private addLanes(namespace: string): void {
    this.hasLanes = true;
    this.add(LANE_ROLLOUTS, WATCH, this.watched);
    for (const [target, verbs] of WRITTEN_FOR_LANES) this.add(target, verbs, namespace);
  }

  private add({ group, plural, subresource }: Target, verbs: string[], namespace: string, name?: string): void {
    for (const verb of verbs) {
      const need = { verb, group, resource: plural, subresource, namespace, name };
      this.needs.set(JSON.stringify(need), need);
    }
  }
}

/** It errs towards yes: the names may compress well, and a set's lanes may each be small. */
function isLarge(names: string[]): boolean {
  const { entries, characters } = LIST_SIZES.inline;
  return names.length > entries.ledger || names.join('').length > characters / 2;
}

function secretsOf({ defaults, steps = [], notify = [] }: PolicySpec): SecretRef[] {
  const checks = [defaults, ...steps].flatMap((settings) => settings?.checks ?? []);
  const callers = [...notify, ...checks.map(({ prometheus, http }) => prometheus ?? http)];
  return [
    ...notify.flatMap(({ urlSecretRef }) => urlSecretRef ?? []),
    ...callers.flatMap((caller) => caller?.headers ?? []).flatMap(({ secretRef }) => secretRef ?? []),
  ];
}
