import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import { UnreachableError } from '../../argocd/unreachable.ts';
import { ApiError } from '../../kube/api.ts';
import { messageOf } from '../../lib/errors.ts';
import { DesiredApplications } from '../../reconcile/desired/applications.ts';
import { GeneratorCache } from '../../reconcile/desired/generator-cache.ts';
import { policyOf, unlessStepsAreLost } from '../../reconcile/world/policy.ts';
import { obstacleTo } from '../../reconcile/preconditions.ts';
import type { World } from '../../reconcile/world/world.ts';
import { setConfigOf, type Policy, type SetConfig } from '../../rollout/topology/set-config.ts';
import type { SetDiff } from '../../rollout/topology/set-diff.ts';

/** What the controller would know of a set just before it plans. */
export interface Examination {
  set: ApplicationSet;
  config: SetConfig;
  /** Absent unless the set has both steps and a policy. */
  policy?: Policy;
  world: World;
  /** The problems that would keep the controller from writing any Application. */
  obstacles: string[];
  /** Absent when the set's spec can't be read. */
  generation?: Generation;
  diff?: SetDiff;
  /** The errors for what the generators could not reach or were not allowed to read. These are not the set's fault. */
  unreached: string[];
}

/** Runs the reading half of a reconcile, with the controller's own code. It has no way to write. */
export class Examiner {
  readonly generators: GeneratorCache;
  private readonly world: World;
  private unreachableErrors = new Set<string>();
  private readonly desired: DesiredApplications;
  private last?: { generation: Generation; unreached: string[]; config: SetConfig };

  constructor(world: World) {
    const { generatorSources: sources } = world;
    this.world = {
      ...world,
      // Before a takeover, the stock controller is expected to write the set, so that is no obstacle.
      competitorSeenAt: () => undefined,
      resolve: (ref, maxAgeMs) => this.recordingUnreachable(world.resolve(ref, maxAgeMs)),
      generatorSources: {
        ...sources,
        git: {
          directories: (read) => this.recordingUnreachable(sources.git.directories(read)),
          files: (read, pattern) => this.recordingUnreachable(sources.git.files(read, pattern)),
        },
        clusterSecrets: () => this.recordingUnreachable(sources.clusterSecrets()),
        secret: (namespace, name) => this.recordingUnreachable(sources.secret(namespace, name)),
        configMap: (namespace, name) => this.recordingUnreachable(sources.configMap(namespace, name)),
        list: (resource, namespace) => this.recordingUnreachable(sources.list(resource, namespace)),
      },
    };
    this.generators = new GeneratorCache(this.world);
    this.desired = new DesiredApplications(this.world);
  }

  async examine(set: ApplicationSet): Promise<Examination> {
    const { world } = this;
    const lastSteps = world.rollouts.get(set.metadata.namespace ?? '', set.metadata.name)?.status?.policySteps;
    const named = unlessStepsAreLost(policyOf(set, world), set, lastSteps);
    const config = setConfigOf(set, world.settings, named, lastSteps);
    if (config.problems.length > 0) return { set, config, world, obstacles: config.problems, unreached: [] };
    const obstacle = obstacleTo(set, config, world);
    const generated = await this.generate(set, config);
    const { generation, unreached } = generated;
    return {
      set,
      config,
      world,
      policy: config.steps.length > 0 ? named : undefined,
      generation,
      unreached,
      obstacles: obstacle ? [obstacle.message] : [],
      diff: await this.desired.diff({ set, ...generated }),
    };
  }

  /** Returns the last `config` if that still applies, so that all that was worked out from it stands. */
  private async generate(set: ApplicationSet, config: SetConfig): Promise<NonNullable<Examiner['last']>> {
    const { last } = this;
    this.unreachableErrors = new Set();
    const { generation } = await this.generators.current(set);
    const same = last?.generation === generation;
    if (same && last.config.policy === config.policy) return last;
    const unreached = same ? last.unreached : generation.errors.length > 0 ? [...this.unreachableErrors] : [];
    this.last = { generation, unreached, config };
    return this.last;
  }

  private async recordingUnreachable<T>(answer: Promise<T>): Promise<T> {
    try {
      return await answer;
    } catch (error) {
      const refused = error instanceof ApiError && error.status !== 404;
      if (refused || error instanceof UnreachableError) this.unreachableErrors.add(messageOf(error));
      throw error;
    }
  }
}
