/** The plan of a set as it would be after a merge, with what the merge changes in the manifests of each step. */
import type { Application } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Side } from '../../api/diff.ts';
import type { Generation } from '../../api/generation.ts';
import { targetRevisionOf, trackedSources } from '../../argocd/application/sources.ts';
import type { Change, Comparer } from '../../argocd/manifests/comparer.ts';
import { diffSteps, type StepInput } from '../../argocd/manifests/step-diffs.ts';
import type { GitRead, RepositoryRef } from '../../argocd/repositories.ts';
import { redactURL } from '../../argocd/repository-url.ts';
import { generateApplications } from '../../generate/generators/generate.ts';
import type { GeneratorSources } from '../../generate/sources/sources.ts';
import { messageOf } from '../../lib/errors.ts';
import { laneOf } from '../../rollout/topology/lanes.ts';
import { stepOf, stepsOf, UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Catalog } from './catalog.ts';
import type { Merge, MergeRequest } from './merge.ts';
import { warning, type SetDiff } from './model.ts';
import { planSet, type Planned } from './set-plan.ts';

type Resolve = (ref: RepositoryRef) => Promise<string>;

export class Preview {
  /** What the files' sets generate before the merge. */
  private readonly bases = new Map<ApplicationSet, Generation>();

  constructor(
    private readonly sources: GeneratorSources,
    private readonly merge: Merge,
    private readonly renderer: Comparer & { close(): Promise<void> },
  ) {}

  /** Call it before `plan`, with all sets. Returns the URLs in the request that no set reads. */
  async aim(request: MergeRequest, sets: ApplicationSet[]): Promise<string[]> {
    const tracked: RepositoryRef[] = [];
    const recording = this.sourcesAt((ref) => {
      tracked.push(ref);
      return this.merge.before(ref);
    });
    for (const set of sets) {
      const generation = await generateApplications(set, recording);
      this.bases.set(set, generation);
      for (const { application } of generation.applications) tracked.push(...refsOf(application));
    }
    return this.merge.aim(request, tracked);
  }

  /** With `lane`, only the Applications of that lane are rendered. */
  async plan(set: ApplicationSet, catalog: Catalog, lane?: string): Promise<Planned> {
    const moved = new Map<string, SetDiff['revisions'][number]>();
    const resolvers: Record<Side, Resolve> = {
      before: (ref) => this.merge.before(ref),
      after: async (ref) => {
        const after = await this.merge.after(ref);
        const before = await this.merge.before(ref);
        const branch = {
          repoURL: redactURL(ref.repoURL),
          targetRevision: targetRevisionOf({ targetRevision: ref.revision }),
        };
        if (before !== after) moved.set(JSON.stringify(branch), { ...branch, before, after });
        return after;
      },
    };
    const planned = await planSet(set, this.sourcesAt(resolvers.after), catalog);
    const { plan, generation: after, findings } = planned;
    if (!plan || !after || (lane !== undefined && !plan.lanes?.some(({ name }) => name === lane))) return planned;

    const live = catalog.contents.cluster?.liveSet(set);
    const before =
      (live ? undefined : this.bases.get(set)) ??
      (await generateApplications(live ?? set, this.sourcesAt(resolvers.before)));
    if (before.errors.length > 0) {
      const reasons = before.errors.map(({ message }) => warning(`${message} (before the merge, so there is no diff)`));
      return { ...planned, findings: [...findings, ...reasons] };
    }
    const generated = { before: applicationsOf(before), after: applicationsOf(after) };
    if (lane !== undefined) keepLane(generated, lane, plan.lanesBy ?? []);
    const steps = await diffSteps(this.renderer, await stepInputs(await catalog.withSteps(set), generated, resolvers));
    return {
      ...planned,
      plan: { ...plan, diff: { base: live ? 'cluster' : 'file', revisions: [...moved.values()], steps } },
    };
  }

  close(): Promise<void> {
    return this.renderer.close();
  }

  private sourcesAt(resolve: Resolve): GeneratorSources {
    const { git } = this.sources;
    const pinned = async (read: GitRead): Promise<GitRead> => ({ ...read, revision: await resolve(read) });
    return {
      ...this.sources,
      git: {
        directories: async (read) => git.directories(await pinned(read)),
        files: async (read, pattern) => git.files(await pinned(read), pattern),
      },
    };
  }
}

function applicationsOf({ applications }: Generation): Map<string, Application> {
  return new Map(applications.map(({ application }) => [application.metadata.name, application]));
}

/** An Application is in the lane that it has after the merge, unless the merge deletes it. */
function keepLane({ before, after }: Record<Side, Map<string, Application>>, lane: string, by: string[]): void {
  for (const [name, { metadata }] of new Map([...before, ...after])) {
    if (laneOf(metadata.labels ?? {}, by) === lane) continue;
    before.delete(name);
    after.delete(name);
  }
}

function refsOf({ spec }: Application): RepositoryRef[] {
  return trackedSources(spec).map(({ repoURL = '', targetRevision: revision = '', chart, tagPrefix }) => {
    return { repoURL, revision, chart, tagPrefix, project: spec.project ?? '' };
  });
}

/** An Application that is deleted is in the step that its old labels select. A set without steps has one for all. */
async function stepInputs(
  set: ApplicationSet,
  generated: Record<Side, Map<string, Application>>,
  resolvers: Record<Side, Resolve>,
): Promise<StepInput[]> {
  const steps = stepsOf(set.spec);
  const inputs = new Map<number, StepInput & Required<Pick<StepInput, 'failures'>>>();
  for (let step = 1; step <= Math.max(steps.length, 1); step++)
    inputs.set(step, { step, applications: [], failures: [] });
  const add = async ([name, { metadata }]: [string, Application]): Promise<void> => {
    const step = steps.length > 0 ? stepOf(steps, metadata.labels ?? {}) : 1;
    const input = inputs.get(step) ?? { applications: [], failures: [] };
    if (step === UNSELECTED) inputs.set(step, input);
    const change: Change = {};
    for (const side of ['after', 'before'] as const) {
      const application = generated[side].get(name);
      if (!application) continue;
      try {
        const { namespace = '', labels, annotations } = application.metadata;
        const revisions = await Promise.all(refsOf(application).map(resolvers[side]));
        change[side] = { name, namespace, labels, annotations, spec: application.spec, revisions };
      } catch (error) {
        input.failures.push({ name, side, cause: messageOf(error) });
        return;
      }
    }
    input.applications.push(change);
  };
  await Promise.all([...new Map([...generated.before, ...generated.after])].map(add));
  return [...inputs.values()];
}
