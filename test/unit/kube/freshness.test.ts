import { expect } from 'chai';
import { CONFIG_MAPS } from '../../../controller/api/kubernetes.ts';
import { Informer } from '../../../controller/kube/informer.ts';

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** Up to when an informer that has listed at time 0 is current, once its first watch of three seconds has ended at `endsAt`. */
async function currentAfter(endsAt: number) {
  const realNow = Date.now;
  let [now, watches] = [0, 0];
  let informer;
  Date.now = () => now;
  try {
    return await new Promise((resolve) => {
      const connection = {
        pages: async function* () {
          yield { items: [], resourceVersion: '1' };
        },
        async watch({ onEvent }) {
          if (watches++ > 0) return resolve(informer.freshness.currentAt) ?? informer.stop();
          onEvent({ type: 'BOOKMARK', object: { metadata: { resourceVersion: '2' } } });
          now = endsAt;
        },
      };
      const query = { resource: CONFIG_MAPS };
      informer = new Informer({ connection, query, project: (raw) => raw, watchSeconds: 3, log: SILENT });
      void informer.start();
    });
  } finally {
    Date.now = realNow;
  }
}

describe('the end of a watch', () => {
  it('proves that the informer was current when the end was due', async () => {
    expect([await currentAfter(3000), await currentAfter(5000)]).to.eql([3000, 3000]);
  });

  it('proves nothing if it comes early, or is read only after the process was suspended', async () => {
    expect([await currentAfter(1000), await currentAfter(9500)]).to.eql([0, 0]);
  });
});
