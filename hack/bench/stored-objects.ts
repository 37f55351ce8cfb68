import { ROLLOUTS } from '../../controller/api/rollout.ts';
import { pathOf, type Client } from '../stack/client.ts';

/** The paths of all our kinds in Argo CD's namespace. */
export async function ownCollections(client: Client): Promise<string[]> {
  const group = `/apis/${ROLLOUTS.group}/${ROLLOUTS.version}`;
  const { resources } = await client.request<{ resources: { name: string }[] }>('GET', group);
  return resources.filter(({ name }) => !name.includes('/')).map(({ name }) => `${group}/namespaces/argocd/${name}`);
}

/** Follows every version of the sets and of all our kinds, and keeps the longest as JSON. */
export class LargestObject {
  kind = '';
  bytes = 0;
  readonly #stopping = new AbortController();

  async start(client: Client): Promise<void> {
    for (const path of [...(await ownCollections(client)), pathOf('ApplicationSet')]) {
      await client.watchPath(path, { signal: this.#stopping.signal }, (object) => {
        const bytes = Buffer.byteLength(JSON.stringify(object));
        if (bytes > this.bytes) [this.kind, this.bytes] = [object.kind, bytes];
      });
    }
  }

  stop(): void {
    this.#stopping.abort();
  }
}
