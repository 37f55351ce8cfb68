import { expect } from 'chai';
import { rejects } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { Renderer } from '../../controller/argocd/manifests/renderer.ts';
import { root } from '../../controller/argocd/repo-server-messages.ts';
import { createRepoServer } from '../../controller/argocd/repo-server.ts';
import { secret } from '../unit/argocd/secret.ts';
import { argocdMessages } from './argocd-descriptors.ts';
import { cli } from './cli-process.ts';
import { ChartRepository } from './harness/charts.ts';
import { Repository, stack, steps, waitFor } from './harness/index.ts';
import { startRegistry } from './oci-registry.ts';

const configMap = (name, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
const chart = { apiVersion: 'v2', name: 'shop', version: '1.0.0' };
const destination = { server: 'https://kubernetes.default.svc', namespace: 'shop' };
const ECHO = configMap('{{ .Release.Name }}', {
  values: '{{ toJson .Values | b64enc }}',
  namespace: 'in {{ .Release.Namespace }}',
  cluster: 'is {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has `argoproj.io/v1alpha1/Application` }}',
});
const WEB = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 1, template: {spec: {containers: [{name: web, image: 'web:v1'}]}}}
`;

describe('rendering manifests', () => {
  const id = `render-${randomBytes(3).toString('hex')}`;
  const cleanups = [];
  let repo, commit, registry;

  function renderer({ data = {}, secrets = [], sourceRepos = ['*'], ...options } = {}) {
    const projects = [{ metadata: { name: 'default' }, spec: { sourceRepos } }];
    const made = new Renderer({
      repoServer: { address: stack.description.repoServer },
      argo: () => ({ namespace: 'argocd', projects, secrets, config: { metadata: { name: 'argocd-cm' }, data } }),
      readDestination: (_, path) => stack.client.request('GET', path),
      ...options,
    });
    cleanups.push(() => made.close());
    return made;
  }
  const git = (path, more = {}) => ({ repoURL: repo.url, targetRevision: 'main', path, ...more });
  const input = (name, sources, revisions = [commit]) => ({
    name: `${id}-${name}`,
    namespace: 'argocd',
    spec: { project: 'default', destination, ...sources },
    revisions,
  });
  const parsed = (manifests) => manifests.map((text) => JSON.parse(text));

  async function fromArgocd({ name, spec }) {
    await stack.client.apply({ kind: 'Application', metadata: { name, namespace: 'argocd' }, spec });
    cleanups.push(() => stack.client.delete('Application', 'argocd', name));
    return waitFor(`argocd-server to render ${name}`, async () => {
      const response = await fetch(`${stack.description.argocdServer}/api/v1/applications/${name}/manifests`);
      if (!response.ok) throw new Error(await response.text());
      return parsed((await response.json()).manifests);
    });
  }

  before(async () => {
    repo = await Repository.create(stack);
    commit = await repo.commit(
      {
        'chart/Chart.yaml': chart,
        'chart/templates/echo.yaml': stringify(ECHO, { lineWidth: 0 }),
        'chart/crds/crd.yaml': configMap('stands-for-a-crd', {}),
        'chart/eu.yaml': { region: 'eu' },
        'chart/motd.txt': 'hello',
        'overlay/kustomization.yaml': { resources: ['web.yaml'] },
        'overlay/web.yaml': WEB,
        'component/kustomization.yaml': {
          apiVersion: 'kustomize.config.k8s.io/v1alpha1',
          kind: 'Component',
          configMapGenerator: [{ name: 'extra', literals: ['a=b'] }],
        },
        'outside/kustomization.yaml': { resources: ['../overlay/web.yaml'] },
        'plain/top.yaml': configMap('top', {}),
        'plain/deep/inner.yaml': configMap('inner', {}),
        'plain/deep/skipped.yaml': configMap('skipped', {}),
        'plain/made.jsonnet': `function(size) { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: (import 'name.libsonnet') },
          data: { size: std.toString(size + 1), app: std.extVar('app') } }`,
        'lib/name.libsonnet': "'made'",
      },
      'Add the shop\n\nWith a body.',
    );
    const archive = execFileSync('tar', ['-cz', '-C', repo.folder, 'plain/top.yaml']);
    registry = await startRegistry(archive, {
      'org.opencontainers.image.description': id,
      'org.opencontainers.image.source': 'https://git.example.com/shop',
    });
    cleanups.push(registry.stop);
  });

  after(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
  });

  it("has every field of a source, with Argo CD's own numbers and types", () => {
    const theirs = argocdMessages(stack.description.path);
    const newer = /^(tagPrefix|azureServicePrincipal.*|azureActiveDirectoryEndpoint)$/;
    const check = (type, name, complete) => {
      const fields = theirs.get(name);
      if (complete) expect(Object.keys(type.fields), name).to.include.members(fields.map((field) => field.name));
      for (const ours of type.fieldsArray) {
        const field = fields.find((one) => one.name === ours.name);
        if (!field && newer.test(ours.name)) continue;
        const where = `${name}.${ours.name}`;
        expect([ours.id, ours.repeated || ours.map], where).to.eql([field?.number, field?.repeated]);
        const { type: item } = ours.map ? theirs.get(field.type)[1] : field;
        if (ours.resolve().resolvedType) check(ours.resolvedType, item, complete || item === 'ApplicationSource');
        else expect(ours.type, where).to.equal(item);
      }
    };
    const names = {
      GenerateManifestRequest: 'ManifestRequest',
      GenerateManifestResponse: 'ManifestResponse',
      GetRevisionMetadataResponse: 'RevisionMetadata',
      GetRevisionChartDetailsResponse: 'ChartDetails',
      GetOCIMetadataResponse: 'OCIMetadata',
    };
    for (const [ours, name] of Object.entries(names)) check(root.lookupType(ours), name, false);
  });

  it("gives argocd-server's manifests for Helm, Kustomize, directory, OCI and $values sources, and describes each revision", async () => {
    const charts = await ChartRepository.start();
    cleanups.push(() => charts.stop());
    await charts.publish('1.0.0', ECHO);
    const access = secret('repository', id, { url: registry.url, type: 'oci', insecureOCIForceHttp: 'true' });
    await stack.client.apply({ ...access, kind: 'Secret', metadata: { ...access.metadata, namespace: 'argocd' } });
    cleanups.push(() => stack.client.delete('Secret', 'argocd', id));

    const helm = {
      releaseName: 'named',
      namespace: 'other',
      valueFiles: ['eu.yaml', 'absent.yaml'],
      ignoreMissingValueFiles: true,
      valuesObject: { nested: { list: [1, 'two', null], ü: true } },
      parameters: [
        { name: 'port', value: '80', forceString: true },
        { name: 'app', value: '$ARGOCD_APP_NAME $ARGOCD_APP_REVISION $ARGOCD_APP_PROJECT_NAME' },
      ],
      fileParameters: [{ name: 'motd', path: 'motd.txt' }],
      skipCrds: true,
    };
    const patch = '[{"op": "add", "path": "/spec/paused", "value": true}]';
    const kustomize = {
      namePrefix: 'eu-',
      namespace: 'other',
      images: ['web:v2'],
      commonLabels: { team: 'shop' },
      labelWithoutSelector: true,
      commonAnnotations: { app: '${ARGOCD_APP_NAME}' },
      commonAnnotationsEnvsubst: true,
      replicas: [{ name: 'web', count: '3' }],
      components: ['../component'],
      patches: [
        { patch, target: { group: 'apps', kind: 'Deployment', name: 'web' }, options: { allowNameChange: true } },
      ],
    };
    const jsonnet = {
      tlas: [{ name: 'size', value: '1', code: true }],
      extVars: [{ name: 'app', value: '$ARGOCD_APP_NAME' }],
      libs: ['lib'],
    };
    const fromCharts = { repoURL: charts.url, chart: 'shop', targetRevision: '1.x' };
    const withValues = [
      { ...fromCharts, helm: { valueFiles: ['$values/chart/eu.yaml'] } },
      git(undefined, { ref: 'values' }),
    ];
    const inputs = [
      input('helm', { source: git('chart', { helm }) }),
      input('kustomize', { source: git('overlay', { kustomize }) }),
      input('directory', { source: git('plain', { directory: { recurse: true, exclude: '*skipped*', jsonnet } }) }),
      input('oci', { source: { repoURL: registry.url, targetRevision: 'v1', path: 'plain' } }, [registry.digest]),
      input('values', { sources: withValues }, ['1.0.0', commit]),
    ];
    const expected = await Promise.all(inputs.map(fromArgocd));
    expect(expected.map(({ length }) => length)).to.eql([1, 2, 3, 1, 1]);
    // What follows is rendered at the pinned revisions, and not at the branch.
    await repo.commit({ 'chart/eu.yaml': { region: 'moved' } });
    const ours = renderer({ secrets: [access] });
    for (const [index, one] of inputs.entries()) {
      const manifests = parsed(await ours.render(one));
      for (const { metadata } of manifests) delete metadata.annotations['argocd.argoproj.io/installation-id'];
      expect(manifests, one.name).to.eql(expected[index]);
    }
    const hydrated = input('dry', {
      sourceHydrator: { drySource: git('plain/deep'), syncSource: { targetBranch: 'x', path: 'x' } },
    });
    expect(await ours.render(hydrated)).to.have.length(2);

    const server = createRepoServer({ address: stack.description.repoServer }, () => [access]);
    cleanups.push(() => server.close());
    const info = (repoURL, revision, more = {}) => server.revisionInfo({ repoURL, revision, project: '', ...more });
    const date = new Date(await repo.git('show', '-s', '--format=%aI', commit)).toISOString().replace('.000', '');
    expect(await info(repo.url, commit)).to.include({ subject: 'Add the shop', author: 'Local stack', date });
    expect(await info(registry.url, registry.digest)).to.include({ subject: id, link: 'https://git.example.com/shop' });
    expect(await info(charts.url, '1.0.0', { chart: 'shop' })).to.include({ subject: undefined });
  });

  it('leaves nothing in the cache that Argo CD would deploy, or that another of our settings would find', async () => {
    // This option is not in the repo-server's cache key, and the source renders only with it.
    const lenient = renderer({ data: { 'kustomize.buildOptions': '--load-restrictor LoadRestrictionsNone' } });
    const outside = input('outside', { source: git('outside', { targetRevision: commit }) });
    expect(await lenient.render(outside)).to.have.length(1);
    await rejects(renderer().render(outside), /^Error: spec\.source: .*is not in or below/);
    const { name, spec } = outside;
    await stack.client.apply({ kind: 'Application', metadata: { name, namespace: 'argocd' }, spec });
    cleanups.push(() => stack.client.delete('Application', 'argocd', name));
    const { conditions } = await waitFor('Argo CD to compare it', async () => {
      const { status } = await stack.client.get('Application', 'argocd', name);
      return status?.sync && status;
    });
    expect(conditions?.[0].message).to.include('is not in or below');
  });

  it("ignores random values, keeps a Secret's values out of results and errors, and keeps to its limit", async () => {
    const own = await Repository.create(stack);
    const first = await own.commit({
      'Chart.yaml': chart,
      'values.yaml': { password: 'first-password' },
      'templates/secret.yaml': `{{ $ca := genCA "shop" 1 }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {ca: {{ b64enc $ca.Cert }}, token: {{ randAlphaNum 12 | b64enc }}}
stringData: {password: {{ .Values.password }} }
`,
      'templates/job.yaml': `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate-{{ randAlpha 8 | lower }}, annotations: {helm.sh/hook: pre-install}}}`,
    });
    const readme = await own.commit({ 'README.md': 'Shop' });
    const rotated = await own.commit({ 'values.yaml': { password: 'second-password' } });
    const kindless = await own.commit({
      'templates/job.yaml': 'apiVersion: v1\nstringData: {a: {{ .Values.password }} }',
    });
    const at = (revision, helm?) => input('random', { source: { repoURL: own.url, path: '.', helm } }, [revision]);
    const ours = renderer();

    expect(await ours.compare({ before: at(first), after: at(readme) })).to.deep.include({
      differs: false,
      counts: { before: 1, after: 1 },
    });
    const { resources } = await ours.compare({ before: at(first), after: at(rotated) }, { detail: {} });
    expect(resources.flatMap(({ text }) => text.lines.filter((line) => /^[+-]/.test(line)))).to.eql([
      '-  password: (hidden, old value)',
      '+  password: (hidden, new value)',
    ]);
    const broken = at(first, { parameters: [{ name: 'password', value: '*third-password' }] });
    for (const before of [broken, at(kindless)]) {
      const error = await ours.compare({ before, after: at(first) }).catch((error) => error);
      expect(error).to.include({ side: 'before', unreachable: false });
      expect(error.message)
        .to.match(/^spec\.source: .*(unknown anchor|is missing)/)
        .and.not.include('-password');
    }
    await rejects(renderer({ maxBytes: 1500 }).render(at(first)), /larger than the limit of 1500 bytes/);
  });

  it('plan --diff shows by step what a commit on no branch changes, against the live set or the file', async () => {
    const own = await Repository.create(stack);
    const ENVS = { dev: 'dev', eu: 'prod', us: 'prod' };
    const base = await own.commit({
      'chart/Chart.yaml': chart,
      'chart/values.yaml': { tag: 'v1', replicas: 1 },
      'chart/templates/web.yaml': WEB.replace('name: web}', 'name: {{ .Release.Name }} }')
        .replace("v1'", "{{ .Values.tag }}'")
        .replace('replicas: 1', 'replicas: {{ .Values.replicas }}'),
      'chart/dev.yaml': '',
      'chart/prod.yaml': { replicas: 3 },
      ...Object.fromEntries(
        Object.entries({ ...ENVS, old: 'prod' }).map(([at, env]) => [`envs/${at}.yaml`, { at, env }]),
      ),
    });
    const merged = await own.commitOn('topic', {
      'chart/values.yaml': { tag: 'v2', replicas: 1 },
      'chart/prod.yaml': { replicas: 5 },
      'envs/old.yaml': null,
    });
    await own.git('update-ref', 'refs/pull/1/merge', merged);
    await own.git('branch', '-D', 'topic');
    await own.commitOn('broken', { 'chart/prod.yaml': '{' });
    const setWith = (helm = {}) => ({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'ApplicationSet',
      metadata: { name: id, namespace: 'argocd' },
      spec: {
        generators: [{ git: { repoURL: own.url, revision: 'HEAD', files: [{ path: 'envs/*.yaml' }] } }],
        strategy: { type: 'RollingSync', rollingSync: { steps: steps('dev', 'prod') } },
        template: {
          metadata: { name: 'shop-{{at}}', labels: { env: '{{env}}' } },
          spec: {
            project: 'default',
            source: {
              repoURL: own.url,
              targetRevision: 'main',
              path: 'chart',
              helm: { valueFiles: ['{{env}}.yaml'], ...helm },
            },
            destination: { ...destination, namespace: '{{at}}-shop' },
          },
        },
      },
    });
    const plan = (flags, set = setWith()) =>
      cli(`plan -f - --diff --argocd-repo-server ${stack.description.repoServer} ${flags}`, { input: stringify(set) });
    await stack.client.apply(setWith());
    cleanups.push(() => stack.client.delete('ApplicationSet', 'argocd', id));

    const [data, text, failed] = await Promise.all([
      plan('--revision refs/pull/1/merge --local -o json'),
      plan('-o markdown', setWith({ parameters: [{ name: 'tag', value: 'v3' }] })),
      plan('--revision broken --stat'),
    ]);
    expect(data.code, data.stderr).to.equal(0);
    const [{ applications, diff }] = JSON.parse(data.stdout).items;
    expect(applications).to.eql(['shop-dev', 'shop-eu', 'shop-us']);
    expect(diff.base).to.equal('file');
    expect(diff.revisions[0]).to.include({ before: base, after: merged });
    const [dev, prod] = diff.steps;
    expect(dev.untried).to.eql([]);
    expect(prod.counts.applications).to.eql({ total: 3, changed: 3, created: 0, deleted: 1, failed: 0 });
    expect(prod.groups.map((group) => group.applications)).to.eql([['shop-old'], ['shop-eu', 'shop-us']]);
    const [{ lines, untried }] = prod.groups[1].resources;
    expect(untried.map((index) => lines[index])).to.eql(['+  replicas: 5']);

    expect(text.code, text.stderr).to.equal(0);
    expect(text.stdout)
      .to.include('| Step 2 | 3 of 3 Applications changed | 3 changed |  |')
      .and.match(/^\+ +image: web:v3$/m);
    expect(failed.code).to.equal(1);
    expect(failed.stdout).to.match(
      /Could not be rendered:\n +shop-eu, shop-old, shop-us, after the change: .*prod\.yaml/,
    );
  });
});
