/** The DiffKeeper behind the real planner. The API server and the repo-server are stand-ins. */
import { setTimeout as sleep } from 'node:timers/promises';
import { RenderError } from '../../../controller/argocd/manifests/comparer.ts';
import { ApiError } from '../../../controller/kube/api.ts';
import { DiffKeeper } from '../../../controller/reconcile/diffs/keeper.ts';
import { compared, deployment, object, rendered } from '../diff/fixtures.ts';
import { Rollout, type SetDescription } from '../rollout/planner/rollout.ts';

export const APPROVAL_ON_PROD = { steps: [{ match: { env: 'prod' }, approval: true }] };

export class Diffs {
  readonly rollout: Rollout;
  readonly objects = new Map();
  /** Each as `VERB` or `VERB NAME`. */
  requests: string[] = [];
  /** Each as `NAME BEFORE..AFTER`. */
  comparisons: string[] = [];
  /** The status with which the API server refuses a verb. */
  refusals: Record<string, number> = {};
  /** What each comparison waits for. */
  repoServer: (change) => unknown = () => undefined;
  /** The commits in which every Application has the ConfigMap `legacy`. */
  withLegacy = ['v1'];
  readonly stored = { metadata: { uid: 'rollout-uid' }, status: { warnings: [], policy: undefined } };
  keeper;

  constructor(description: SetDescription = {}) {
    this.rollout = new Rollout({ policy: APPROVAL_ON_PROD, ...description });
    this.restart();
  }

  restart() {
    const world = {
      diffs: { stopped: new AbortController().signal },
      sets: { get: () => this.rollout.set },
      rollouts: { get: () => this.stored },
      apiFor: () => this.api(),
      renderer: { compare: (change, { detail }) => this.compare(change, detail) },
      now: () => this.rollout.argocd.now,
      wake: () => undefined,
      log: { info: () => undefined, warn: () => undefined },
    };
    this.keeper = new DiffKeeper(world, 'argocd/shop');
  }

  /** Resolves once the keeper has done all that follows from the events, or only waits for the repo-server. */
  async play(...events) {
    [this.requests, this.comparisons] = [[], []];
    this.rollout.play(...events);
    this.keeper.follow(this.rollout.set, this.rollout.config, this.rollout.plan);
    await this.idle();
  }

  async idle() {
    do await sleep(10);
    while (this.keeper.isWorking);
  }

  get writes() {
    return this.requests.filter((request) => request !== 'list');
  }

  of(release: number, step = 2) {
    return this.objects.get(`shop-release-${release}-step-${step}`);
  }

  /** The lines of a diff that name an image, by Application. */
  images(release: number, step = 2) {
    const imagesIn = ({ resources }) =>
      resources.flatMap(({ lines }) => lines.filter((line) => /^[+-].*image:/.test(line)));
    return Object.fromEntries(
      this.of(release, step).diff.groups.flatMap((group) =>
        group.applications.map((name) => [name, imagesIn(group).map((line) => line.replace(/ .*image: /, ''))]),
      ),
    );
  }

  private async compare(change, detail) {
    const { name } = change.after ?? change.before;
    this.comparisons.push(`${name} ${change.before?.revisions ?? ''}..${change.after?.revisions ?? ''}`);
    await this.repoServer(change);
    const render = (side) => {
      if (!change[side]) return rendered([]);
      const { revisions, spec } = change[side];
      const manifests = this.rollout.argocd.commits.get(revisions[0]);
      if (!manifests) throw new RenderError('no such commit', side);
      const legacy = this.withLegacy.includes(revisions[0]) ? [object('ConfigMap', 'legacy')] : [];
      return rendered([deployment('web', { image: `${spec.source.path}:${manifests(name)}` }), ...legacy]);
    };
    return compared(render('before'), render('after'), { detail });
  }

  private api() {
    const request = (verb: string, name?: string) => {
      this.requests.push(name ? `${verb} ${name}` : verb);
      if (this.refusals[verb]) throw new ApiError(this.refusals[verb], `cannot ${verb}`);
    };
    const put = (body) => {
      this.objects.set(body.metadata.name, JSON.parse(JSON.stringify(body)));
      return body;
    };
    return {
      select: async ({ labelSelector, fieldSelector }, keep) => {
        request('list');
        const isSelected = ({ metadata: { name, labels } }) =>
          fieldSelector ? fieldSelector.endsWith(`=${name}`) : Object.entries(labels)[0].join('=') === labelSelector;
        return [...this.objects.values()].filter(isSelected).map(keep);
      },
      create: async (_resource, body) => {
        request('create', body.metadata.name);
        if (this.objects.has(body.metadata.name)) throw new ApiError(409, 'already exists');
        return put(body);
      },
      replace: async ({ name }, body) => (request('update', name), put(body)),
      delete: async ({ name }) => (request('delete', name), void this.objects.delete(name)),
    };
  }
}
