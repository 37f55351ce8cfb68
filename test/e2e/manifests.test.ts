import { expect } from 'chai';
import { Command } from 'commander';
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { declareControllerOptions, readControllerOptions } from '../../controller/runtime/options/options.ts';
import { SETTINGS } from '../../controller/runtime/options/table.ts';
import { generatedFiles } from '../../hack/generated.ts';
import { PROJECT_ROOT, run } from '../../hack/stack/run.ts';
import { command, stack, waitFor } from './harness/index.ts';
import { failureOf, unique } from './harness/kube-fixture.ts';

const CONFIG = join(PROJECT_ROOT, 'config');

/** The chart's values that stand for each overlay. */
const OVERLAYS = {
  'any-namespace': { anyNamespace: true },
  'dry-run': { mode: 'dry-run' },
  'high-availability': { replicas: 2 },
  monitoring: { monitoring: { enabled: true } },
  'no-admission-policy': { admissionPolicy: false },
  replace: { mode: 'replace' },
  'restart-on-config-change': { restartOnConfigChange: true },
  server: { server: { enabled: true } },
  shards: { mode: 'replace', shards: ['a'] },
};

const objectsOf = (text: string) => parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
const kustomize = async (folder: string) => objectsOf(await stack.kubectl(['kustomize', folder]));
const named = (objects, kind: string, name: string) => objects.find((o) => o.kind === kind && o.metadata.name === name);
const containerOf = (deployment) => deployment.spec.template.spec.containers[0];

async function helm(values: object, namespace = 'argocd', version = '1.34.0') {
  const { path, folder } = stack.description;
  const flags = [`--namespace=${namespace}`, '--values=-', `--kube-version=${version}`];
  const options = { env: { PATH: path, HOME: folder }, input: JSON.stringify(values) };
  return objectsOf(await run('helm', ['template', 'any-name', join(CONFIG, 'chart'), ...flags], options));
}

/** A kustomization as a user writes one. */
function composed(overlay: string, components: string[], more: object) {
  const folder = mkdtempSync(join(stack.description.folder, 'kustomization-'));
  const from = (path: string) => relative(folder, join(CONFIG, path));
  const kustomization = {
    resources: [from(overlay)],
    components: components.map((name) => from(`components/${name}`)),
  };
  writeFileSync(join(folder, 'kustomization.yaml'), stringify({ ...kustomization, ...more }));
  return kustomize(folder);
}

/** Without what differs by design: the order of objects and variables, Helm's mark on the CRDs, and the
 * namespace that kustomize gives to cluster-wide kinds that it doesn't know, which the API server drops. */
function comparable(objects) {
  for (const object of objects) {
    if (object.kind === 'Deployment') containerOf(object).env?.sort((a, b) => a.name.localeCompare(b.name));
    if (object.kind === 'CustomResourceDefinition') delete object.metadata.annotations;
    if (object.kind.startsWith('ValidatingAdmissionPolicy')) delete object.metadata.namespace;
  }
  return Object.fromEntries(objects.map((object) => [`${object.kind} ${object.metadata.name}`, object]));
}

function expectSame(fromChart, fromKustomize, what: string) {
  const [actual, expected] = [fromChart, fromKustomize].map(comparable);
  expect(Object.keys(actual), what).to.have.members(Object.keys(expected));
  for (const key in expected) expect(actual[key], `${what}: ${key}`).to.deep.equal(expected[key]);
}

/** What the controller makes of a Deployment, where argocd-cmd-params-cm holds `parameters`. */
function optionsOf(deployment, parameters = {}) {
  const { args, env } = containerOf(deployment);
  const valueOf = ({ value, valueFrom }) => value ?? parameters[valueFrom.configMapKeyRef.key];
  const command = declareControllerOptions(new Command()).parse(args.slice(1), { from: 'user' });
  return readControllerOptions(command, Object.fromEntries(env.map((entry) => [entry.name, valueOf(entry)])));
}

describe('the manifests', () => {
  const namespace = unique('install');
  const rendered = {};

  before(async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await stack.client.apply({ kind: 'Namespace', metadata: { name: namespace, labels } });
    rendered.base = await kustomize(CONFIG);
    for (const name of readdirSync(join(CONFIG, 'overlays'))) {
      rendered[name] = await kustomize(join(CONFIG, 'overlays', name));
    }
  });
  after(() => stack.client.delete('Namespace', '', namespace));

  it('hold what `npm run generate` writes, and the version of the package', () => {
    const read = (path) => readFileSync(join(PROJECT_ROOT, path), 'utf8');
    const stale = [...generatedFiles()].filter(([path, text]) => read(path) !== text).map(([path]) => path);
    expect(stale, 'run `npm run generate`').to.deep.equal([]);
    const { version } = JSON.parse(read('package.json'));
    expect(parse(read('config/chart/Chart.yaml'))).to.include({ version, appVersion: version });
    expect(containerOf(named(rendered.base, 'Deployment', 'rollingsync')).image).to.equal(`rollingsync:${version}`);
  });

  it('are the same from the chart as from each overlay', async () => {
    expect(rendered).to.have.all.keys('base', ...Object.keys(OVERLAYS));
    for (const [name, values] of Object.entries({ base: {}, ...OVERLAYS })) {
      expectSame(await helm(values), rendered[name], name);
    }
  });

  it("give the server roles that write only a rollout's spec, and Argo CD the extension from our image", async () => {
    const objects = await composed('overlays/server', ['any-namespace', 'server-any-namespace'], { namespace });
    expectSame(await helm({ ...OVERLAYS.server, anyNamespace: true }, namespace), objects, 'in any namespace');
    const rules = objects.flatMap(({ metadata, rules = [] }) => (metadata.name.includes('-server-') ? rules : []));
    const writes = rules.filter(({ verbs }) => verbs.some((verb) => !['get', 'list', 'watch'].includes(verb)));
    expect(new Set(writes.flatMap(({ resources }) => resources))).to.have.keys(
      'applicationsetrollouts',
      'lanerollouts',
    );
    expect(rules.flatMap(({ resources }) => resources)).not.to.include('secrets');

    const folder = mkdtempSync(join(stack.description.folder, 'argocd-'));
    const { spec } = named(objects, 'Deployment', 'rollingsync-server');
    const pod = {
      securityContext: spec.template.spec.securityContext,
      containers: [structuredClone(containerOf({ spec }))],
    };
    Object.assign(pod.containers[0], { name: 'argocd-server', image: 'argocd', volumeMounts: [] });
    const argocd = [
      ...['cm', 'rbac-cm', 'cmd-params-cm'].map((name) => ({
        ...{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `argocd-${name}` }, data: { own: 'kept' } },
      })),
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'argocd-server' },
        spec: { template: { spec: pod } },
      },
    ];
    writeFileSync(join(folder, 'argocd.yaml'), argocd.map((object) => stringify(object)).join('---\n'));
    const components = [relative(folder, join(CONFIG, 'argocd-extension'))];
    writeFileSync(join(folder, 'kustomization.yaml'), stringify({ resources: ['argocd.yaml'], components }));
    const patched = await kustomize(folder);
    expect(named(patched, 'ConfigMap', 'argocd-cm').data).to.include.keys('own', 'extension.config.rollingsync');
    const { spec: theirs } = named(patched, 'Deployment', 'argocd-server').spec.template;
    const [{ image, command: copy }] = theirs.initContainers;
    const ours = containerOf(named(objects, 'Deployment', 'rollingsync')).image;
    expect([image, containerOf({ spec }).image]).to.eql([ours, ours]);
    expect(readdirSync(dirname(await command()))).to.include(relative('/app/dist', copy[1]));
    for (const one of [theirs, spec.template.spec]) {
      const body = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'server' }, spec: one };
      await stack.client.request(
        'POST',
        `/api/v1/namespaces/${namespace}/pods?dryRun=All&fieldValidation=Strict`,
        body,
      );
    }
  });

  it('combine in another namespace, and pass a server-side dry run under the restricted level', async () => {
    const objects = await composed('overlays/shards', ['high-availability', 'any-namespace'], {
      namespace,
      images: [{ name: 'rollingsync', newName: 'registry.example.com/rollingsync', newTag: 'mine' }],
    });
    const image = { repository: 'registry.example.com/rollingsync', tag: 'mine' };
    const values = { ...OVERLAYS.shards, replicas: 2, anyNamespace: true, image };
    expectSame(await helm(values, namespace), objects, 'combined');

    // The level refuses only Pods.
    const { spec } = named(objects, 'Deployment', 'rollingsync').spec.template;
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'controller', namespace }, spec };
    const flags = ['--server-side', '--force-conflicts', '--dry-run=server', '--warnings-as-errors', '--filename=-'];
    const tryOut = (...items) => stack.kubectl(['apply', ...flags], items.map((item) => stringify(item)).join('---\n'));
    expect(await tryOut(...objects, pod)).to.include('pod/controller');
    const loose = { ...pod, spec: { ...spec, securityContext: {} } };
    expect((await failureOf(tryOut(loose))).message).to.include('violates PodSecurity');
  });

  it('have the admission policy, and the role that relies on it, only where they can be installed', async () => {
    const policyIn = (objects) =>
      objects
        .filter(({ metadata }) => /^rollingsync-(controls|approve-only)$/.test(metadata.name))
        .map(({ kind }) => kind);
    const all = ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding', 'ClusterRole'];
    expect(policyIn(await helm({}, 'argocd', '1.30.2-eks-1'))).to.have.members(all);
    expect(policyIn(await helm({}, 'argocd', '1.29.9'))).to.deep.equal([]);
    expect(policyIn(await helm({ crds: false, userRoles: false }))).to.deep.equal([]);
  });

  it('give each Deployment its mode, and the Lease that its role names', () => {
    const expectMode = (overlay, suffix, expected) => {
      const options = optionsOf(named(rendered[overlay], 'Deployment', `rollingsync${suffix}`));
      expect(options).to.deep.include({ progressiveSyncs: true, leaderElection: true, dryRun: false, notes: [] });
      expect(options).to.deep.include(expected);
      const [rule] = named(rendered[overlay], 'Role', `rollingsync-lease${suffix}`).rules;
      expect(rule.resourceNames).to.deep.equal([options.leaderElectionId]);
    };
    const stock = { onlyManaged: false, leaderElectionId: '58ac56fa.applicationsets.argoproj.io' };
    expectMode('base', '', { onlyManaged: true, leaderElectionId: 'managed.rollingsync.dev' });
    expectMode('replace', '', stock);
    expectMode('shards', '', { ...stock, shardSelector: 'rollingsync.dev/shard notin (a)' });
    expectMode('shards', '-a', { shardSelector: 'rollingsync.dev/shard=a', onlyManaged: false });
  });

  it("pass on every setting that has a key in the stock controller's ConfigMap", () => {
    const deployment = named(rendered.replace, 'Deployment', 'rollingsync');
    const given = containerOf(deployment).env.map(({ name }) => name);
    const known = Object.values(SETTINGS).flatMap(({ variables }) => variables);
    const stock = known.filter((name) => name.startsWith('ARGOCD_'));
    expect(known).to.include.members(given);
    const keyless = /_(CACHE_SYNC_PERIOD|GPG_ENABLED|SCM_PROXY_URL|SCM_NO_PROXY|PROGRESSIVE_ROLLOUTS)$/;
    expect(stock.filter((name) => !given.includes(name) && !keyless.test(name))).to.deep.equal([]);
    const parameters = { 'repo.server': 'repo:1', 'applicationsetcontroller.policy': 'create-update' };
    expect(optionsOf(deployment, parameters)).to.include({ repoServer: 'repo:1', policy: 'create-update' });
  });

  it("mount the Secret for mutual TLS, if there is one, where the controller looks, and take Argo CD's CA path", () => {
    const deployment = named(rendered.base, 'Deployment', 'rollingsync');
    const options = optionsOf(deployment, { 'applicationsetcontroller.repo.server.ca.cert.path': '/ca.crt' });
    const volume = deployment.spec.template.spec.volumes.find(
      (v) => v.secret?.secretName === 'argocd-repo-server-mtls',
    );
    const { mountPath } = containerOf(deployment).volumeMounts.find(({ name }) => name === volume.name);
    expect(volume.secret.optional).to.equal(true);
    expect(options).to.include({
      repoServerCaCertPath: '/ca.crt',
      repoServerClientCertPath: `${mountPath}/client.crt`,
      repoServerClientCertKeyPath: `${mountPath}/client.key`,
    });
  });

  it('admit any source to the webhook port, and to no other', () => {
    const open = named(rendered.base, 'NetworkPolicy', 'rollingsync').spec.ingress.filter(({ from }) => !from);
    expect(open).to.deep.equal([{ ports: [{ port: 'webhook' }] }]);
  });

  it('leave a dry run no verb that writes, whatever it is combined with', async () => {
    const objects = await composed(
      'overlays/shards',
      ['any-namespace', 'restart-on-config-change', 'server', 'server-any-namespace', 'dry-run'],
      {},
    );
    const bound = objects.flatMap(({ roleRef }) => (roleRef ? named(objects, roleRef.kind, roleRef.name).rules : []));
    expect(new Set(bound.flatMap(({ verbs }) => verbs))).to.have.all.keys('get', 'list', 'watch');
    const options = optionsOf(named(objects, 'Deployment', 'rollingsync'), {
      'applicationsetcontroller.dryrun': 'false',
    });
    expect(options).to.include({ dryRun: true, onlyManaged: false });
  });

  it('let an approver change what a rollout is asked, and a viewer nothing', async () => {
    const verdicts = {};
    for (const role of ['viewer', 'approver']) {
      const { kubeconfig } = await stack.createUser(role, namespace);
      const { rules } = named(rendered.base, 'ClusterRole', `rollingsync-${role}`);
      const metadata = { name: role, namespace };
      await stack.client.apply({ kind: 'Role', metadata, rules });
      const subjects = [{ kind: 'ServiceAccount', ...metadata }];
      await stack.client.apply({ kind: 'RoleBinding', metadata, roleRef: { kind: 'Role', name: role }, subjects });
      const can = (question: string) =>
        stack.kubectl([`--kubeconfig=${kubeconfig}`, '-n', namespace, 'auth', 'can-i', ...question.split(' ')]).then(
          () => true,
          () => false,
        );
      await waitFor('the role', () => can('watch asr'));
      const questions = [
        'patch asr',
        'patch asr --subresource=status',
        'patch appset',
        'patch app',
        'get secrets',
        'list rolloutdiffs',
      ];
      verdicts[role] = await Promise.all(questions.map(can));
    }
    expect(verdicts).to.deep.equal({
      viewer: [false, false, false, false, false, false],
      approver: [true, false, false, false, false, false],
    });
  });

  it('refuse values that the chart does not know, and pass the others on', async () => {
    expect((await failureOf(helm({ mode: 'replaced' }))).message).to.include('mode');
    expect((await failureOf(helm({ replica: 2 }))).message).to.include('replica');
    const objects = await helm({
      extraArgs: ['--loglevel=debug'],
      extraEnv: [{ name: 'ARGOCD_APPLICATIONSET_CONTROLLER_REPO_SERVER', value: 'repo:1' }],
      tolerations: [{ operator: 'Exists' }],
      anyNamespace: true,
      secretNamespaces: ['team'],
    });
    const deployment = named(objects, 'Deployment', 'rollingsync');
    expect(optionsOf(deployment)).to.include({ logLevel: 'debug', repoServer: 'repo:1' });
    expect(deployment.spec.template.spec.tolerations).to.deep.equal([{ operator: 'Exists' }]);
    expect(named(objects, 'RoleBinding', 'rollingsync-secret-reader').metadata.namespace).to.equal('team');
  });
});
