/** The control plane: etcd, the API server, and the controllers that finish deletions. */
import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, type Connection } from './client.ts';
import { freePort, isListening, loopback } from './ports.ts';
import type { Launch, StackDescription } from './stack.ts';

export function writeKubeconfig(file: string, { server, caFile, token }: Connection): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'local',
    clusters: [{ name: 'local', cluster: { server, 'certificate-authority': caFile } }],
    users: [{ name: 'local', user: { token } }],
    contexts: [{ name: 'local', context: { cluster: 'local', user: 'local', namespace: 'argocd' } }],
  };
  writeFileSync(file, JSON.stringify(config, null, 2), { mode: 0o600 });
  return file;
}

export async function startEtcd({ folder }: StackDescription, launch: Launch): Promise<string> {
  const port = await freePort();
  const clients = `http://${loopback(port)}`;
  const peers = `http://${loopback(await freePort())}`;
  await launch('etcd', {
    command: [
      'etcd',
      `--data-dir=${join(folder, 'etcd')}`,
      `--listen-client-urls=${clients}`,
      `--advertise-client-urls=${clients}`,
      `--listen-peer-urls=${peers}`,
      `--initial-advertise-peer-urls=${peers}`,
      `--initial-cluster=default=${peers}`,
      '--unsafe-no-fsync',
      '--log-level=warn',
    ],
    ready: () => isListening(port),
  });
  return clients;
}

export async function startApiServer(stack: StackDescription, launch: Launch, etcd: string): Promise<void> {
  const write = (name: string, content: string | Buffer): string => {
    writeFileSync(join(stack.folder, name), content, { mode: 0o600 });
    return join(stack.folder, name);
  };
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = write('service-accounts.key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const audit = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }],
  };
  await launch('kube-apiserver', {
    command: [
      'kube-apiserver',
      `--etcd-servers=${etcd}`,
      `--cert-dir=${stack.folder}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${new URL(stack.admin.server).port}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/16',
      '--authorization-mode=RBAC',
      `--token-auth-file=${write('tokens.csv', `${stack.admin.token},admin,admin,system:masters\n`)}`,
      '--disable-admission-plugins=ServiceAccount',
      '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
      `--audit-policy-file=${write('audit-policy.json', JSON.stringify(audit))}`,
      `--audit-log-path=${stack.auditLog}`,
    ],
    ready: () => new Client(stack.admin).request('GET', '/readyz'),
  });
}

export function startGarbageCollector({ kubeconfig }: StackDescription, launch: Launch): Promise<void> {
  return launch('kube-controller-manager', {
    command: [
      'kube-controller-manager',
      `--kubeconfig=${kubeconfig}`,
      '--controllers=garbagecollector,namespace',
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=200',
      '--kube-api-burst=400',
    ],
  });
}
