/** Renders Applications through the repo-server, and compares the results. Load it with `import()`, when it is needed. */
import type { Destination } from '../../api/application.ts';
import type { Side } from '../../api/diff.ts';
import type { ComparisonRequest, Rendered } from '../../diff/compare.ts';
import type { Comparison, Detail } from '../../diff/comparison.ts';
import { messageOf } from '../../lib/errors.ts';
import { isObject, type JsonObject } from '../../lib/json.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { Thread } from '../../lib/thread.ts';
import { trackedSources } from '../application/sources.ts';
import { clustersFrom } from '../clusters.ts';
import { causeOf } from '../render-errors.ts';
import { lazyConnection, type LazyConnection, type RepoServerOptions } from '../repo-server.ts';
import { UnreachableError } from '../unreachable.ts';
import { capabilityCache, type Capabilities, type ReadDestination } from './capabilities.ts';
import { RenderError, type Change, type Comparer } from './comparer.ts';
import { manifestRequests, type ArgoObjects, type RenderInput, type SourceRequest } from './requests.ts';
import { sensitiveAnnotations } from './settings.ts';

export interface RendererOptions {
  /** Its timeout applies to each source. The renderer has a connection of its own, so it takes no other call's slot. */
  repoServer: RepoServerOptions;
  /** Asked once for each comparison, with the names of the projects in it. */
  argo: (projects: string[]) => ArgoObjects | Promise<ArgoObjects>;
  /** If it is absent or rejects, charts see Helm's default version and APIs. */
  readDestination?: ReadDestination;
  /** Applications that are compared at once. Only their manifests are in memory. */
  concurrency?: number;
  /** The limit on one Application's manifests, as JSON. */
  maxBytes?: number;
}

const CONCURRENCY = 4;
const MAX_BYTES = 16 * 2 ** 20;

export class Renderer implements Comparer {
  private readonly connection: LazyConnection;
  private readonly slots: Semaphore;
  private readonly maxBytes: number;
  private readonly capabilities: ReturnType<typeof capabilityCache> | undefined;
  private thread?: Promise<Thread<ComparisonRequest, Comparison>>;

  constructor(private readonly options: RendererOptions) {
    const { repoServer, readDestination, concurrency = CONCURRENCY, maxBytes = MAX_BYTES } = options;
    this.maxBytes = maxBytes;
    // The last slot is kept for a caller that has none, so that one set whose host hangs does not hold up the others.
    this.slots = new Semaphore(concurrency, concurrency, 1);
    // gRPC's limit applies to requests too.
    const maxMessageBytes = Math.max(maxBytes, 2 ** 20);
    // One repository gets half of the connection's slots.
    this.connection = lazyConnection({ ...repoServer, concurrency: 2 * concurrency, maxMessageBytes });
    this.capabilities = readDestination && capabilityCache(readDestination);
  }

  /** Each manifest as JSON, with Argo CD's tracking annotations. Secrets are in clear, so don't show or store them. */
  render(input: RenderInput): Promise<string[]> {
    return this.slots.run('', async () => {
      const capabilities = await this.capabilities?.(input.spec.destination ?? {});
      return this.generate(await manifestRequests(input, await this.argoFor([input]), capabilities), false);
    });
  }

  compare(change: Change, { caller = '', detail }: { caller?: string; detail?: Detail } = {}): Promise<Comparison> {
    return this.slots.run(caller, async () => {
      const argo = await this.argoFor([change.before, change.after]);
      const capabilities = await this.capabilitiesOf(change);
      const render = async (side: Side, fresh: boolean): Promise<string[]> => {
        const input = change[side];
        try {
          return input ? await this.generate(await manifestRequests(input, argo, capabilities[side]), fresh) : [];
        } catch (error) {
          throw new RenderError(messageOf(error), side, error instanceof UnreachableError);
        }
      };
      const moved = movesToAnotherCluster(change, argo);
      const common = { moved, sensitiveAnnotations: sensitiveAnnotations(argo.config) };
      const after = renderedOf(change.after, await render('after', false));
      const before = renderedOf(change.before, await render('before', false));
      const first = await this.ask({ ...common, before, after });
      // Random values can't be the reason that an Application with one side differs, but they would show in its diff.
      if (first.differs && (detail || (change.before && change.after))) {
        after.again = await render('after', true);
        before.again = await render('before', true);
      } else if (!detail) return first;
      return this.ask({ ...common, before, after, detail });
    });
  }

  async close(): Promise<void> {
    this.connection.close();
    await (await this.thread)?.stop();
  }

  private async argoFor(inputs: (RenderInput | undefined)[]): Promise<ArgoObjects> {
    return this.options.argo(inputs.flatMap((input) => input?.spec.project ?? []));
  }

  /** If either cluster can't be read, both sides do without, so that the fallback itself is no difference. */
  private async capabilitiesOf(change: Change): Promise<Partial<Record<Side, Capabilities>>> {
    const read = async (input?: RenderInput): Promise<Capabilities | undefined> =>
      input && this.capabilities?.(input.spec.destination ?? {});
    const [before, after] = await Promise.all([read(change.before), read(change.after)]);
    return (change.before && !before) || (change.after && !after) ? {} : { before, after };
  }

  private async generate(requests: SourceRequest[], noCache: boolean): Promise<string[]> {
    const tooLarge = `the manifests are larger than the limit of ${this.maxBytes} bytes`;
    let all: string[] = [];
    for (const { path, message, repositories } of requests) {
      const request = { ...message, noCache };
      const { manifests } = await this.connection.call('GenerateManifest', request).catch((error: unknown) => {
        // The new error has no `cause`, since the original error may quote credentials or a Secret.
        const text = messageOf(error);
        const cause = text.startsWith('Received message larger than max') ? tooLarge : causeOf(text, repositories);
        throw new (error instanceof UnreachableError ? UnreachableError : Error)(`${path}: ${cause}`);
      });
      all = all.concat(manifests);
      if (all.reduce((bytes, text) => bytes + Buffer.byteLength(text), 0) > this.maxBytes) throw new Error(tooLarge);
    }
    return all;
  }

  private async ask(request: ComparisonRequest): Promise<Comparison> {
    this.thread ??= import('./compare-thread.ts').then(({ compareService }) => new Thread(compareService));
    return (await this.thread).ask(request);
  }
}

function renderedOf(input: RenderInput | undefined, manifests: string[]): Rendered {
  if (!input) return { manifests, namespace: '', names: [], labelValues: [] };
  const { namespace = '', name: cluster = '' } = input.spec.destination ?? {};
  const releaseNames = trackedSources(input.spec).flatMap((source) => {
    const { helm } = source as JsonObject;
    return isObject(helm) && typeof helm.releaseName === 'string' ? helm.releaseName : [];
  });
  const names = [input.name, namespace, ...releaseNames];
  return { manifests, namespace, names, labelValues: [cluster, ...Object.values(input.labels ?? {})] };
}

/** A destination that names its cluster differently, by `name` in place of `server`, has not moved. */
function movesToAnotherCluster({ before, after }: Change, { secrets }: ArgoObjects): boolean {
  if (!before || !after) return false;
  const [from = {}, to = {}] = [before.spec.destination, after.spec.destination];
  if (from.server === to.server && from.name === to.name) return false;
  const clusters = clustersFrom(secrets, true);
  const serverOf = (destination: Destination): string | undefined => {
    const cluster = clusters.resolve(destination);
    return 'server' in cluster ? cluster.server : destination.server || destination.name;
  };
  return serverOf(from) !== serverOf(to);
}
