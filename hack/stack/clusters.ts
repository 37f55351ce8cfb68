/** The clusters of the fleet sample. To Argo CD they are five, each with an address of its own, but the stack's API server serves all. */
import { readFileSync } from 'node:fs';
import type { Stack } from './stack.ts';

export const FLEET = ['dev-east', 'dev-west', 'prod-east', 'prod-north', 'prod-west'];

export const namespaceOn = (cluster: string): string => `addons-${cluster}`;

/** With `server`, Argo CD looks for the cluster there instead. */
export async function registerCluster(
  { client, description: { admin } }: Stack,
  name: string,
  server?: string,
): Promise<void> {
  const config = { bearerToken: admin.token, tlsClientConfig: { caData: readFileSync(admin.caFile, 'base64') } };
  const labels = { 'argocd.argoproj.io/secret-type': 'cluster', fleet: 'sample', env: name.split('-')[0] ?? '' };
  const data = {
    name,
    server: server ?? `${admin.server}?cluster=${name}`,
    namespaces: namespaceOn(name),
    config: JSON.stringify(config),
  };
  await client.apply({ kind: 'Namespace', metadata: { name: namespaceOn(name) } });
  await client.apply({
    kind: 'Secret',
    metadata: { name, namespace: 'argocd', labels },
    data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, btoa(value)])),
  });
}

export async function removeCluster({ client }: Stack, name: string): Promise<void> {
  await client.delete('Secret', 'argocd', name);
  await client.delete('Namespace', '', namespaceOn(name));
}
