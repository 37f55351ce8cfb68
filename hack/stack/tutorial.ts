/** What docs/tutorial.md starts from: a Git repository with a clone, and a file that points a shell at them and at the stack. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FLEET, registerCluster } from './clusters.ts';
import type { Repository } from './repository.ts';
import { commitSampleManifests } from './samples.ts';
import { scratchFolder } from './scratch.ts';
import type { Stack } from './stack.ts';

/** As in a default installation, a set must opt in. Sets with a shard's label are left to the tests that share the stack. */
export const TUTORIAL_FLAGS = ['--only-managed', '--shard-selector=!rollingsync.dev/shard'];
export const FLEET_FLAGS = TUTORIAL_FLAGS.slice(1);

const labels = { app: 'shop' };
const MANIFESTS = {
  'deployment.yaml': {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'shop' },
    spec: {
      selector: { matchLabels: { ...labels } },
      template: { metadata: { labels }, spec: { containers: [{ name: 'shop', image: 'shop' }] } },
    },
  },
  'kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    resources: ['deployment.yaml'],
    images: [{ name: 'shop', newTag: 'v1' }],
  },
};

const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;

/** The stack's Argo CD never polls Git. This does what its webhook does on a push: it refreshes the repository's Applications. */
function pushHook({ description }: Stack, { url }: Repository): string {
  const names = `jsonpath={.items[?(@.spec.source.repoURL==${JSON.stringify(url)})].metadata.name}`;
  return `#!/bin/sh
set -e
export KUBECONFIG=${quoted(description.kubeconfig)} PATH=${quoted(description.path)} HOME=${quoted(description.folder)}
names=$(kubectl get applications -o ${quoted(names)})
[ -z "$names" ] || kubectl annotate applications $names --overwrite argocd.argoproj.io/refresh=normal >/dev/null
`;
}

export async function prepareTutorial(stack: Stack, origin: Repository, path: string[]): Promise<string> {
  await origin.commit(MANIFESTS, 'Add the shop');
  return prepareShell(stack, origin, path, 'shop');
}

/** What docs/guides/fleet.md starts from. */
export async function prepareFleet(stack: Stack, origin: Repository, path: string[]): Promise<string> {
  await commitSampleManifests(origin);
  await Promise.all(FLEET.map((name) => registerCluster(stack, name)));
  return prepareShell(stack, origin, path, 'fleet');
}

/** Resolves to the file to source. `path` is the shell's new PATH, in which `$PATH` stands for the old one. */
async function prepareShell(stack: Stack, origin: Repository, path: string[], name: string): Promise<string> {
  const folder = scratchFolder('tutorial');
  const clone = join(folder, name);
  writeFileSync(join(folder, 'post-receive'), pushHook(stack, origin), { mode: 0o755 });
  await origin.git('config', 'core.hooksPath', folder);
  await origin.git('config', 'receive.denyCurrentBranch', 'updateInstead');

  // Commits must work for a reader who has no Git identity, and for one who signs every commit.
  const settings = ['user.name=Tutorial', 'user.email=tutorial@example.com', 'commit.gpgSign=false'];
  await origin.git('clone', ...settings.map((setting) => `--config=${setting}`), origin.url, clone);

  const file = join(folder, 'tutorial.env');
  const lines = [
    `export KUBECONFIG=${quoted(stack.description.kubeconfig)}`,
    `export PATH=${path.map((entry) => (entry === '$PATH' ? '"$PATH"' : quoted(entry))).join(':')}`,
    `export ARGOCD_SERVER=${quoted(new URL(stack.description.argocdServer).host)} ARGOCD_OPTS=--plaintext`,
    `export REPO_URL=${quoted(origin.url)}`,
    `export REPO_DIR=${quoted(clone)}`,
  ];
  writeFileSync(file, `${lines.join('\n')}\n`);
  return file;
}
