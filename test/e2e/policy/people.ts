import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { Client } from '../../../hack/stack/client.ts';
import { cli } from '../cli-process.ts';
import { stack, waitFor } from '../harness/index.ts';

const ROLES = ['user-roles', 'admission-policy'].flatMap((file) =>
  parseAllDocuments(readFileSync(`config/base/${file}.yaml`, 'utf8')).map((one) => one.toJS()),
);

/** Someone with one of the shipped roles, in Argo CD's namespace only. They are a service account in the scenario's namespace. */
export async function personWith(s, role: string, who = role) {
  const name = `${s.id}-${who}`;
  const { rules } = ROLES.find(({ metadata }) => metadata.name === `rollingsync-${role}`);
  const user = await stack.createUser(name, s.id);
  const { uid } = (await s.set()).metadata;
  const ownerReferences = [{ apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', name: s.id, uid }];
  const metadata = { name, namespace: 'argocd', ownerReferences };
  await s.client.apply({ kind: 'Role', metadata, rules });
  const subjects = [{ kind: 'ServiceAccount', name, namespace: s.id }];
  await s.client.apply({ kind: 'RoleBinding', metadata, roleRef: { kind: 'Role', name }, subjects });
  const env = { KUBECONFIG: user.kubeconfig };
  await waitFor('the role to take effect', async () => (await cli(`status ${s.id}`, { env })).code === 0);
  return { env, username: user.username, client: new Client(user) };
}
