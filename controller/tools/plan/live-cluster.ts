/** What applying a set would do to a cluster, by the controller's own comparison. Nothing is written. */
import { Command } from 'commander';
import { APPLICATIONS, type Application } from '../../api/application.ts';
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { DELETED_SET_ANNOTATION } from '../../api/deletion-guard.ts';
import type { Generation } from '../../api/generation.ts';
import { CONFIG_MAPS, type ConfigMap } from '../../api/kubernetes.ts';
import { POLICIES, type RolloutPolicy } from '../../api/policy.ts';
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { controllerOf } from '../../argocd/application/observed.ts';
import { clustersFrom, type Clusters } from '../../argocd/clusters.ts';
import { PARAMETERS_CONFIG_MAP, PROGRESSIVE_SYNCS_KEY, variablesOf } from '../../argocd/parameters.ts';
import type { Connection } from '../../kube/connection.ts';
import { DesiredApplications } from '../../reconcile/desired/applications.ts';
import { isOptedIn } from '../../reconcile/world/sharing.ts';
import { setConfigOf } from '../../rollout/topology/set-config.ts';
import { usesPolicySteps } from '../../rollout/topology/steps.ts';
import { readControllerOptions } from '../../runtime/options/options.ts';
import type { Change } from '../../runtime/takeover/report.ts';
import { judgeTakeover } from '../../runtime/takeover/takeover.ts';
import { createLog } from '../../runtime/telemetry/logger.ts';
import { takeSnapshot, unlessForbidden, type Snapshot } from '../check/snapshot.ts';
import { defaultPolicyInForce } from '../lookup/default-policy.ts';
import { describe, type Described } from './fleet.ts';
import { warning, type Finding } from './model.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export interface Effect {
  changes: Change[];
  /** Why an Application can't be written, by its name. */
  faults: Map<string, string>;
  findings: Finding[];
}

function listSets(connection: Connection, namespace: string): Promise<ApplicationSet[] | undefined> {
  return connection.list<ApplicationSet>({ resource: APPLICATION_SETS, namespace }).catch(unlessForbidden);
}

export class LiveCluster {
  private readonly live = new Map<string, ApplicationSet | undefined>();

  private constructor(
    private readonly connection: Connection,
    private readonly snapshot: Snapshot,
    private readonly listed: Map<string, ApplicationSet[] | undefined>,
  ) {}

  /** The connection's namespace is Argo CD's. The sets and policies are those in the files. */
  static async read(connection: Connection, filed: ApplicationSet[], policies: RolloutPolicy[]): Promise<LiveCluster> {
    const listed = new Map<string, ApplicationSet[] | undefined>();
    for (const namespace of new Set(policies.map(({ metadata }) => metadata.namespace ?? ''))) {
      listed.set(namespace, await listSets(connection, namespace));
    }
    // The snapshot holds the Applications of its sets' namespaces. The files' sets come last, so they replace the
    // cluster's sets with the same names.
    const sets = [...[...listed.values()].flatMap((live) => live ?? []), ...filed];
    const ref = { resource: CONFIG_MAPS, namespace: connection.namespace, name: PARAMETERS_CONFIG_MAP };
    const parameters = (await connection.get<ConfigMap>(ref).catch(unlessForbidden))?.data ?? {};
    const env = variablesOf({ ...parameters, [PROGRESSIVE_SYNCS_KEY]: 'true' });
    const options = readControllerOptions(new Command(), env);
    const log = createLog({ level: 'error', format: 'text' });
    const request = { connection, options, env, log, parameters, sets, withRollouts: true };
    return new LiveCluster(connection, await takeSnapshot(request), listed);
  }

  /** Undefined if this account may not list them. */
  async setsIn(namespace: string): Promise<ApplicationSet[] | undefined> {
    if (!this.listed.has(namespace)) this.listed.set(namespace, await listSets(this.connection, namespace));
    return this.listed.get(namespace);
  }

  applicationsOf(set: ApplicationSet): Described[] {
    return this.snapshot.world.applications
      .childrenOf(set)
      .list()
      .map(({ name, metadata: { labels }, spec: { destination } }) => ({
        name,
        labels,
        destination,
        set: set.metadata.name,
      }));
  }

  /** The snapshot keeps nothing of plain Applications, so they are listed again. */
  applicationsIn(namespace: string): Promise<Described[]> {
    return this.connection.select<Application, Described>({ resource: APPLICATIONS, namespace }, (application) => {
      const owner = controllerOf(application.metadata);
      const deletedSet = owner ? undefined : application.metadata.annotations?.[DELETED_SET_ANNOTATION];
      return { ...describe(application, owner?.kind === APPLICATION_SETS.kind ? owner.name : undefined), deletedSet };
    });
  }

  /** Not the snapshot's own, which take every destination for one cluster if this account may not list Secrets. */
  clusters(): Clusters {
    return clustersFrom(this.snapshot.argo().secrets, true);
  }

  /** The set as the cluster would then hold it: `kubectl apply` keeps the annotations that it did not write itself. */
  async applied(set: ApplicationSet): Promise<ApplicationSet> {
    const { namespace, name } = set.metadata;
    const live = await this.connection.get<ApplicationSet>({ resource: APPLICATION_SETS, namespace, name });
    this.live.set(`${namespace}/${name}`, live);
    const { uid = 'new', annotations = {} } = live?.metadata ?? {};
    const kept = Object.entries(annotations).filter(([key]) => !annotations[LAST_APPLIED]?.includes(`"${key}":`));
    return {
      ...set,
      metadata: { ...set.metadata, uid, annotations: { ...Object.fromEntries(kept), ...set.metadata.annotations } },
    };
  }

  /** The cluster's own version of a set that has been passed to `applied`. */
  liveSet({ metadata: { namespace = '', name } }: ApplicationSet): ApplicationSet | undefined {
    return this.live.get(`${namespace}/${name}`);
  }

  policy(namespace: string, name: string): Promise<RolloutPolicy | undefined> {
    return this.connection.get({ resource: POLICIES, namespace, name });
  }

  defaultPolicyOf(set: ApplicationSet): string | undefined {
    return defaultPolicyInForce(this.liveSet(set), this.rolloutOf(set));
  }

  usesPolicySteps(set: ApplicationSet): boolean {
    return usesPolicySteps(set.spec, this.rolloutOf(set)?.status?.policySteps);
  }

  /** The labels by which the set has lanes now. Empty if it has none, and undefined if it has no rollout yet. */
  lanesOf(set: ApplicationSet): string[] | undefined {
    const { lanes, release } = this.rolloutOf(set)?.status ?? {};
    return lanes?.by ?? (release && []);
  }

  async effectOf(set: ApplicationSet, generation: Generation): Promise<Effect> {
    const { settings } = this.snapshot.world;
    const world = { ...this.snapshot.world, settings: { ...settings, onlyManaged: isOptedIn(set) } };
    const config = setConfigOf(set, world.settings);
    const diff = await new DesiredApplications(world).diff({ set, config, generation });
    const { changes, warnings } = judgeTakeover({ set, config, world, diff, obstacles: [], unreached: [] });
    const deleted = changes.filter(({ action }) => action === 'Delete').length;
    const held = warnings.some((message) => message.includes('no longer generated'));
    return {
      changes,
      faults: new Map(diff.invalid.list().map(({ name, problem = '' }) => [name, problem])),
      findings: held
        ? [warning(`spec.generators: the deletion of ${deleted} Applications would wait for approval`)]
        : [],
    };
  }

  close(): Promise<void> {
    return this.snapshot.close();
  }

  private rolloutOf({ metadata: { namespace = '', name } }: ApplicationSet): ApplicationSetRollout | undefined {
    return this.snapshot.world.rollouts.get(namespace, name);
  }
}
