/** Gives a controller on the stack the permissions that config/ gives it in a cluster, and no others. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import type { Client } from './client.ts';
import { PROJECT_ROOT } from './run.ts';
import { waitFor } from './wait.ts';

interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

interface Shipped {
  kind: string;
  metadata: { name: string };
  rules?: Rule[];
  roleRef?: { kind: string; name: string };
}

export interface Grant {
  /** A service account in Argo CD's namespace. */
  account: string;
  /** Folders of config/components that have an rbac.yaml. */
  components: string[];
  /** Takes the place of the shipped Lease's name, as in the overlay for a shard. */
  lease: string;
}

const NAMESPACE = 'argocd';

/** Each account gets copies of the roles, so that checkouts of different ages can share a stack. */
export async function grantShippedRoles(client: Client, { account, components, lease }: Grant): Promise<void> {
  const leaseRules = boundRules('base/controller/lease.yaml', 'RoleBinding').map((rule) =>
    rule.resourceNames ? { ...rule, resourceNames: [lease] } : rule,
  );
  const files = ['base/rbac.yaml', ...components.map((name) => `components/${name}/rbac.yaml`)];
  const rules = (binding: string): Rule[] => files.flatMap((file) => boundRules(file, binding));
  await Promise.all([
    bind(client, 'Role', account, [...leaseRules, ...rules('RoleBinding')]),
    bind(client, 'ClusterRole', account, rules('ClusterRoleBinding')),
  ]);
}

/** The same for `rollingsync server`. */
export function grantServerRoles(client: Client, account: string): Promise<void> {
  return bind(client, 'Role', account, boundRules('components/server/rbac.yaml', 'RoleBinding'));
}

function boundRules(file: string, binding: string): Rule[] {
  const text = readFileSync(join(PROJECT_ROOT, 'config', file), 'utf8');
  const objects = parseAllDocuments(text).map((document) => document.toJS() as Shipped);
  const bound = objects.filter(({ kind }) => kind === binding).map(({ roleRef }) => roleRef);
  return objects
    .filter(({ kind, metadata }) => bound.some((role) => role?.kind === kind && role.name === metadata.name))
    .flatMap(({ rules = [] }) => rules);
}

async function bind(client: Client, kind: 'Role' | 'ClusterRole', account: string, rules: Rule[]): Promise<void> {
  const namespace = kind === 'Role' ? NAMESPACE : undefined;
  const metadata = { name: `stack-${account}`, namespace };
  const [first] = rules;
  if (!first) return client.delete(`${kind}Binding`, namespace ?? '', metadata.name);
  await client.apply({ kind, metadata, rules });
  await client.apply({
    kind: `${kind}Binding`,
    metadata,
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: metadata.name },
    subjects: [{ kind: 'ServiceAccount', name: account, namespace: NAMESPACE }],
  });
  // The authorizer reads roles from a cache.
  const { apiGroups, resources, resourceNames, verbs } = first;
  const spec = {
    user: `system:serviceaccount:${NAMESPACE}:${account}`,
    resourceAttributes: {
      namespace,
      group: apiGroups[0],
      resource: resources[0],
      name: resourceNames?.[0],
      verb: verbs[0],
    },
  };
  await waitFor(`the ${kind} of ${account} to take effect`, async () => {
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    return (await client.request<{ status: { allowed: boolean } }>('POST', path, { spec })).status.allowed;
  });
}
