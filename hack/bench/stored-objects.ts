import { ROLLOUTS } from '../../controller/api/rollout.ts';
import { pathOf, type Client } from '../stack/client.ts';

/** Follows every version of the sets and of all our kinds, and keeps the longest as JSON. */
export class LargestObject {
  kind = '';
  bytes = 0;
  readonly #stopping = new AbortController();

  async start(client: Client): Promise<void> {
    const group = `/apis/${ROLLOUTS.group}/${ROLLOUTS.version}`;
    const { resources } = await client.request<{ resources: { name: string }[] }>('GET', group);
    const ours = resources.filter(({ name }) => !name.includes('/')).map(({ name }) => `${group}/${name}`);
    for (const path of [...ours, pathOf('ApplicationSet')]) {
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
