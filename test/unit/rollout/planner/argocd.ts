/** Just enough of Git and Argo CD to put Applications in a state. It answers refreshes, and does nothing else by itself. */
import { applyMergePatch } from '../../../../controller/lib/merge-patch.ts';

const REFRESH = 'argocd.argoproj.io/refresh';

export class ArgoCd {
  now = Date.parse('2026-01-01T00:00:00Z');
  head = 'v1';
  /** For each commit, the manifests that it gives an Application. */
  readonly commits = new Map<string, (name: string) => string>([['v1', () => 'v1']]);
  readonly applications = new Map();
  /** What each Application has in the cluster. */
  readonly deployed = new Map<string, string>();
  /** It answers no refresh of these. */
  readonly ignored = new Set<string>();
  private version = 0;

  /** An Application that automated sync has brought to the head, or with `synced` false, a new one. */
  create(application, synced: boolean) {
    const { name } = application.metadata;
    this.applications.set(name, applyMergePatch(application, { metadata: { uid: `${this.version}-${name}` } }));
    if (!synced) return this.compare(name, 'Missing');
    this.patch(name, { operation: { initiatedBy: { automated: true }, sync: { revision: this.head } } });
    this.endSync(name, 'Succeeded', 'Healthy');
  }

  headOf(branch: string) {
    return branch === 'main' ? this.head : this.commits.has(branch) ? branch : 'v1';
  }

  patch(name: string, patch) {
    const patched = applyMergePatch(this.applications.get(name), JSON.parse(JSON.stringify(patch)));
    this.applications.set(name, applyMergePatch(patched, { metadata: { resourceVersion: String(++this.version) } }));
    if ((patched.metadata.annotations?.[REFRESH] || patch.spec?.source) && !this.ignored.has(name)) this.compare(name);
  }

  compare(name: string, health?: string) {
    const { spec, status: before } = this.applications.get(name);
    const revision = this.headOf(spec.source.targetRevision);
    const manifests = this.render(name, revision);
    const status = manifests.startsWith('broken')
      ? 'Unknown'
      : this.deployed.get(name) === manifests
        ? 'Synced'
        : 'OutOfSync';
    const changed = health && health !== before?.health?.status;
    this.patch(name, {
      metadata: { annotations: { [REFRESH]: null } },
      status: {
        sync: { status, revision, comparedTo: { source: spec.source, destination: spec.destination } },
        resources: [{ group: 'apps', kind: 'Deployment', name, status }],
        reconciledAt: this.timestamp(),
        ...(changed && { health: { status: health, lastTransitionTime: this.timestamp() } }),
      },
    });
  }

  /** Takes the operation up, and leaves it running. */
  startSync(name: string, resources: object[] = []) {
    const { operation } = this.applications.get(name);
    if (!operation) throw new Error(`nothing syncs ${name}`);
    const syncResult = { revision: operation.sync.revision, resources };
    this.patch(name, { status: { operationState: null } });
    this.patch(name, {
      status: { operationState: { operation, phase: 'Running', startedAt: this.timestamp(), syncResult } },
    });
  }

  /** With no `health`, Argo CD has yet to compare the result. */
  endSync(name: string, phase: 'Succeeded' | 'Failed', health?: string) {
    this.startSync(name);
    const { operation, status } = this.applications.get(name);
    const { revision, resources } = operation.sync;
    const { history = [] } = status;
    const listed = phase === 'Succeeded' && !resources;
    if (phase === 'Succeeded') this.deployed.set(name, this.render(name, revision));
    this.patch(name, {
      operation: null,
      status: {
        operationState: { phase, finishedAt: this.timestamp() },
        history: listed ? [...history, { id: history.length, revision }] : history,
      },
    });
    if (!health) return;
    this.now += 5_000;
    this.compare(name, health);
  }

  /** A commit whose id starts with `broken` can't be rendered, and one that starts with `empty` has no resources. */
  render(name: string, revision: string, spec = this.applications.get(name).spec) {
    return `${this.commits.get(revision)(name)} ${spec.source.path}`;
  }

  private timestamp() {
    return new Date(this.now).toISOString();
  }
}
