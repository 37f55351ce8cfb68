/** The RolloutDiffs of one ApplicationSetRollout or LaneRollout, which owns them. Only their `spec` is kept in memory. */
import { DIFFS, ROLLOUT_UID_LABEL, type DiffSubject, type RolloutDiff, type StepDiff } from '../../api/diff.ts';
import { apiVersionOf, type Resource } from '../../api/kubernetes.ts';
import { diffNameOf } from '../../api/names.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';

export interface StoredDiff {
  name: string;
  uid: string;
  resourceVersion: string;
  spec: DiffSubject;
}

export class DiffStore {
  private readonly known = new Map<string, StoredDiff>();

  constructor(
    private readonly api: KubeApi,
    readonly rollout: { resource: Resource; namespace: string; name: string; uid: string },
  ) {}

  get all(): StoredDiff[] {
    return [...this.known.values()];
  }

  async load(): Promise<void> {
    const { namespace, uid } = this.rollout;
    const query = { resource: DIFFS, namespace, labelSelector: `${ROLLOUT_UID_LABEL}=${uid}` };
    const found = await this.api.select(query, storedOf);
    this.known.clear();
    for (const one of found) this.known.set(one.name, one);
  }

  async save(spec: DiffSubject, diff: StepDiff): Promise<void> {
    const { resource, namespace, ...owner } = this.rollout;
    const name = diffNameOf(owner.name, spec.release, spec.step);
    const metadata = {
      ...{ namespace, name },
      labels: { [ROLLOUT_UID_LABEL]: owner.uid },
      ownerReferences: [{ apiVersion: apiVersionOf(resource), kind: resource.kind, ...owner, controller: true }],
    };
    const replace = (resourceVersion: string | undefined): Promise<RolloutDiff> =>
      this.api.replace(
        { resource: DIFFS, namespace, name },
        { metadata: { ...metadata, resourceVersion }, spec, diff },
      );
    const create = (): Promise<RolloutDiff> =>
      this.api.create(DIFFS, { metadata, spec, diff }).catch(async (error: unknown) => {
        // The name is taken by a diff of an earlier ApplicationSetRollout, as after a restore from a backup.
        if (!hasStatus(error, 409)) throw error;
        const query = { resource: DIFFS, namespace, fieldSelector: `metadata.name=${name}` };
        const [left] = await this.api.select(query, storedOf);
        if (!left) throw error;
        return replace(left.resourceVersion);
      });
    const stored = this.known.get(name);
    const saved = await (stored ? replace(stored.resourceVersion) : create()).catch((error: unknown) => {
      if (stored && hasStatus(error, 404)) return create();
      throw error;
    });
    this.known.set(name, storedOf(saved));
  }

  async delete({ name, uid }: StoredDiff): Promise<void> {
    try {
      await this.api.delete({ resource: DIFFS, namespace: this.rollout.namespace, name }, { uid });
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
    this.known.delete(name);
  }
}

function storedOf({ metadata: { name, uid = '', resourceVersion = '' }, spec }: RolloutDiff): StoredDiff {
  return { name, uid, resourceVersion, spec };
}
