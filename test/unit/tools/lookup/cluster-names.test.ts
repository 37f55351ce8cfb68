import { expect } from 'chai';
import { clusterNameOf, readClusters } from '../../../../controller/tools/lookup/cluster-names.ts';

const server = 'https://eu.example.com';
const data = { name: btoa('eu'), server: btoa(`${server}/`), config: btoa('token') };

describe('the names of clusters', () => {
  async function read(allowed: boolean) {
    const kept = [];
    const secret = { metadata: { name: 'eu', annotations: { 'last-applied': data.config } }, data };
    const api = {
      create: async () => ({ status: { allowed } }),
      select: async (_query, keep) => (kept.push(keep(secret)), kept),
    };
    return { kept, clusters: (await readClusters(api, ['argocd'])).get('argocd') };
  }

  it('come from the cluster Secrets, of which nothing else is kept', async () => {
    const { kept, clusters } = await read(true);
    expect([{ server }, { name: 'eu' }].map((one) => clusterNameOf(clusters, one))).to.deep.equal(['eu', undefined]);
    expect(JSON.stringify(kept)).not.to.include(data.config);
  });

  it('are not asked for by someone who may not list Secrets', async () => {
    expect(await read(false)).to.deep.equal({ kept: [], clusters: undefined });
  });
});
