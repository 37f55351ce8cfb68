import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import type { PinnedSource } from '../../api/rollout.ts';
import { sourceKey } from '../../argocd/application/sources.ts';
import type { GitRead, RepositoryRef } from '../../argocd/repositories.ts';
import { signatureRulesOf } from '../../argocd/signature-rules.ts';
import { generateApplications, usesGenerator } from '../../generate/generators/generate.ts';
import { delayAfter } from '../../lib/backoff.ts';
import { areSame, canonical } from '../../lib/json.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { mapInSlices } from '../../lib/time-slices.ts';
import type { Revisions } from '../../rollout/release/release.ts';
import { repositoryWait, waitFor } from '../world/waits.ts';
import type { World } from '../world/world.ts';
import { SelectedClusters } from './selected-clusters.ts';

const RETRY = { firstMs: 1_000, maxMs: 180_000 };
const ALWAYS_POLLED = ['scmProvider', 'pullRequest', 'plugin', 'clusterDecisionResource'] as const;

export interface GeneratorOutput {
  generation: Generation;
  /** The commit at which each git generator was read, by source key. */
  pins: Map<string, { ref: GitRead; revision: string }>;
  readAt: number;
  /** The generators are known to have given this until then. The time moves on with each poll. */
  valid: { until: number };
}

/** What a plan needs of a set's generators. Lanes share theirs: see `lanes/shared-generators.ts`. */
export type Generators = Pick<GeneratorCache, 'dueAt' | 'isFrozen' | 'freezeAt' | 'current' | 'atNewest'>;

/** Runs a set's generators when their inputs may have changed, and not otherwise. Every Git read is at a known commit. */
export class GeneratorCache {
  dueAt = Infinity;
  private last?: GeneratorOutput & { setGeneration: number | undefined };
  /** As of the start of the latest run. */
  private clusters?: SelectedClusters;
  private requested = false;
  private failures = 0;

  /**
   * While the current release must finish first (`onNewRelease: Finish`), the git generators are read at these commits.
   */
  private frozen: Revisions | undefined;

  constructor(private readonly world: World) {}

  freezeAt(sources: PinnedSource[] | undefined): void {
    this.requested ||= this.frozen !== undefined && !sources;
    this.frozen = sources && new Map(sources.map((source) => [sourceKey(source), source]));
  }

  get isFrozen(): boolean {
    return (this.frozen?.size ?? 0) > 0;
  }

  /** Makes the next call of `current` run the generators again. */
  invalidate(): void {
    this.requested = true;
  }

  /** Whether the generators must run again for the sake of a cluster Secret. */
  clustersHaveChanged(): boolean {
    return this.clusters?.haveChanged() ?? false;
  }

  async current(set: ApplicationSet): Promise<GeneratorOutput> {
    const { last } = this;
    if (this.requested || !last || this.hasOtherInputs(set)) return this.run(set, 0);
    const now = this.world.now();
    if (now < this.dueAt) return last;
    // Sets that poll one repository share their calls to its host.
    const maxAgeMs = this.failures > 0 ? 0 : (last.generation.requeueAfterMs ?? 0) / 2;
    const gitOnly = this.failures === 0 && !isAlwaysPolled(set);
    if (!gitOnly || (await this.hasOtherSignatureRules(last)) || (await this.hasMoved(set, last, maxAgeMs)))
      return this.run(set, maxAgeMs);
    this.schedule(last.generation);
    last.valid.until = Math.max(last.valid.until, now - maxAgeMs);
    return last;
  }

  /** Like `current`, but first checks the git generators' refs, and runs the generators again if a ref has moved. */
  async atNewest(set: ApplicationSet): Promise<GeneratorOutput> {
    const last = await this.current(set);
    const askedAt = this.world.now();
    if (await this.hasMoved(set, last, 0)) return this.run(set, 0);
    if (!isAlwaysPolled(set)) last.valid.until = askedAt;
    return last;
  }

  private resolve(set: ApplicationSet, ref: RepositoryRef, maxAgeMs: number): Promise<string> {
    const frozen = this.frozen?.get(sourceKey({ repoURL: ref.repoURL, targetRevision: ref.revision }));
    if (frozen) return Promise.resolve(frozen.revision);
    return waitFor(this.world, set, repositoryWait(ref), this.world.resolve(ref, maxAgeMs));
  }

  private hasOtherInputs({ metadata }: ApplicationSet): boolean {
    return metadata.generation !== this.last?.setGeneration || this.clustersHaveChanged();
  }

  /** A ref that can't be resolved counts as moved, so that the generators run and report the error. */
  private async hasMoved(set: ApplicationSet, { pins }: GeneratorOutput, maxAgeMs: number): Promise<boolean> {
    const moved = [...pins.values()].map(({ ref, revision }) =>
      this.resolve(set, ref, maxAgeMs).then(
        (resolved) => resolved !== revision,
        () => true,
      ),
    );
    return (await Promise.all(moved)).includes(true);
  }

  /** Rules that can't be read count as changed, so that the generators run and report the error. */
  private async hasOtherSignatureRules({ pins }: GeneratorOutput): Promise<boolean> {
    const { generatorSources: sources } = this.world;
    const changed = [...pins.values()].map(async ({ ref }) => {
      const project = await sources.project(ref.project);
      return canonical(project && signatureRulesOf(project, sources.settings.gpgEnabled)) !== canonical(ref.signatures);
    });
    return (await Promise.all(changed).catch(() => [true])).includes(true);
  }

  private async run(set: ApplicationSet, maxAgeMs: number): Promise<GeneratorOutput> {
    const { world } = this;
    const { generatorSources: sources } = world;
    const startedAt = world.now();
    const setGeneration = set.metadata.generation;
    const wasAskedFor = this.requested || setGeneration !== this.last?.setGeneration;
    if (this.hasOtherInputs(set)) this.failures = 0;
    this.requested = false;
    this.clusters = new SelectedClusters(set, () => world.clusterSecrets());

    const pins: GeneratorOutput['pins'] = new Map();
    const asked = new Map<string, Promise<string>>();
    const pinned = async (read: GitRead): Promise<GitRead> => {
      const key = sourceKey({ repoURL: read.repoURL, targetRevision: read.revision });
      const answer = asked.get(key) ?? this.resolve(set, read, maxAgeMs);
      asked.set(key, answer);
      const revision = await answer;
      pins.set(key, { ref: read, revision });
      return { ...read, revision };
    };
    const generated = await generateApplications(set, {
      ...sources,
      call: (callee, run) => waitFor(world, set, callee, sources.call?.(callee, run) ?? run()),
      git: {
        directories: async (read) =>
          waitFor(world, set, repositoryWait(read), sources.git.directories(await pinned(read))),
        files: async (read, pattern) =>
          waitFor(world, set, repositoryWait(read), sources.git.files(await pinned(read), pattern)),
      },
    });
    this.failures = generated.errors.length > 0 ? this.failures + 1 : 0;
    this.schedule(generated);
    const { last } = this;
    const shared = last ? await sharingWith(last.generation, generated) : generated;
    // With the same commits, only an edit of the set or of a cluster can have changed anything, and those are seen at once.
    const hasSameCommits = [...pins].every(([key, { revision }]) => last?.pins.get(key)?.revision === revision);
    if (last && hasSameCommits && !isAlwaysPolled(set)) last.valid.until = startedAt;
    const readAt = startedAt - maxAgeMs;
    // All that was worked out from the last generation then stands.
    const isSame = last && !wasAskedFor && hasSameCommits && isSameGeneration(last.generation, shared);
    this.last = {
      generation: isSame ? last.generation : shared,
      pins,
      setGeneration,
      readAt,
      valid: { until: readAt },
    };
    return this.last;
  }

  private schedule({ requeueAfterMs = Infinity }: Generation): void {
    const retryMs = this.failures > 0 ? delayAfter(this.failures, RETRY) : Infinity;
    this.dueAt = this.world.now() + Math.min(requeueAfterMs, retryMs);
  }
}

/** Each Application that has come out as before is the old object, so that nothing is worked out from it again. */
async function sharingWith(before: Generation, generation: Generation): Promise<Generation> {
  const known = new Map(before.applications.map((one) => [one.application.metadata.name, one]));
  const applications = await mapInSlices(generation.applications, (one) => {
    const old = known.get(one.application.metadata.name);
    return old && sameJson(old, one) ? old : one;
  });
  return { ...generation, applications };
}

function isSameGeneration(before: Generation, { applications, errors }: Generation): boolean {
  return areSame(applications, before.applications) && sameJson(errors, before.errors);
}

function isAlwaysPolled(set: ApplicationSet): boolean {
  return ALWAYS_POLLED.some((kind) => usesGenerator(set, kind));
}
