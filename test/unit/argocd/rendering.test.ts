import { Server, ServerCredentials } from '@grpc/grpc-js';
import { expect } from 'chai';
import { rejects } from 'node:assert/strict';
import { promisify } from 'node:util';
import { waitFor } from '../../../hack/stack/wait.ts';
import { observe } from '../../../controller/argocd/application/observed.ts';
import { permitter } from '../../../controller/argocd/manifests/permitted.ts';
import { Renderer } from '../../../controller/argocd/manifests/renderer.ts';
import { manifestRequests } from '../../../controller/argocd/manifests/requests.ts';
import { causeOf } from '../../../controller/argocd/render-errors.ts';
import { root } from '../../../controller/argocd/repo-server-messages.ts';
import { commitInfo, commitLink } from '../../../controller/argocd/revision-info.ts';
import { secret } from './secret.ts';

const SHOP = 'https://git.example.com/team/shop.git';
const project = (name, sourceRepos) => ({ metadata: { name }, spec: { sourceRepos } });
const argo = (more = {}) => ({
  namespace: 'argocd',
  projects: [project('team', ['https://*.example.com/team/*'])],
  secrets: [],
  ...more,
});
const input = (source = {}, revision = 'c1', destination = {}) => ({
  name: 'shop',
  namespace: 'apps',
  spec: { project: 'team', destination, source: { repoURL: SHOP, ...source } },
  revisions: [revision],
});
const Request = root.lookupType('GenerateManifestRequest');

/** As the repo-server would read it. */
async function sent(source, more = {}) {
  const [{ message }] = await manifestRequests(input(source), argo(more), undefined);
  return Request.toObject(Request.decode(Request.encode(Request.fromObject(message)).finish()));
}

describe('a request to render', () => {
  it("holds a plugin's parameters, also an empty one", async () => {
    const parameters = [
      { name: 's', string: '' },
      { name: 'm', map: { a: 'b' } },
      { name: 'l', array: ['x'] },
    ];
    const { applicationSource, appName } = await sent({ plugin: { parameters } });
    expect(appName).to.equal('apps_shop');
    expect(applicationSource.plugin.parameters).to.eql([
      { name: 's', string: '' },
      { name: 'm', map: { map: { a: 'b' } } },
      { name: 'l', array: { array: ['x'] } },
    ]);
  });

  it('is refused for a field that is unknown or of the wrong type', async () => {
    await rejects(sent({ helm: { postRenderer: false } }), /spec\.source\.helm\.postRenderer: .* does not know/);
    await rejects(sent({ kustomize: { patches: [{ target: { owner: 'x' } }] } }), /patches\[0\]\.target\.owner: /);
    await rejects(sent({ helm: { skipCrds: 'false' } }), /helm\.skipCrds: must be a boolean/);
    await rejects(sent({ helm: { valueFiles: 'a.yaml' } }), /helm\.valueFiles: must be a list/);
  });

  it("has argocd-cm's settings, and the credentials of permitted Helm repositories only", async () => {
    const data = {
      'kustomize.path.v4': '/bin/k4',
      'kustomize.buildOptions.v4': '--a',
      'helm.enable': 'false',
      'helm.valuesFileSchemes': 's3, gs',
    };
    const secrets = [
      secret('repository', 'a', { url: 'https://charts.example.com/team/a', type: 'helm' }),
      secret('repository', 'b', { url: 'https://charts.example.com/others/b', type: 'helm' }),
      secret('repository', 'c', { url: 'https://charts.example.com/team/c', type: 'helm', insecure: 'unreadable' }),
      secret('repo-creds', 'd', { url: 'https://charts.example.com/team/', type: 'helm', password: 'p' }),
      secret('repo-creds', 'e', { url: 'https://git.example.com/team/', password: 'q' }),
    ];
    const request = await sent({ kustomize: { version: 'v4' } }, { secrets, config: { data } });
    expect(request.repos.map(({ repo, password }) => [repo, password])).to.eql([
      ['https://charts.example.com/team/a', 'p'],
    ]);
    expect(request.helmRepoCreds.map(({ url }) => url)).to.eql(['https://charts.example.com/team/']);
    expect(request.kustomizeOptions).to.include({ binaryPath: '/bin/k4', buildOptions: '--a' });
    expect(request.helmOptions.valuesFileSchemes).to.eql(['s3', 'gs']);
    expect([Boolean(request.enabledSourceTypes.Helm), request.enabledSourceTypes.Kustomize]).to.eql([false, true]);
  });

  it('is made only for a repository that the project, a global project or a Secret of the project permits', async () => {
    const repoURL = 'https://robot:hunter2@git.example.org/shop';
    await rejects(
      sent({ repoURL }),
      /^Error: spec\.source\.repoURL: AppProject team does not permit https:\/\/\*\*\*@git/,
    );
    await rejects(sent({}, { projects: [] }), /there is no AppProject "team"/);
    const global = {
      projects: [project('team', []), project('all', ['*'])],
      config: { data: { globalProjects: '[{projectName: all}]' } },
    };
    const scoped = { secrets: [secret('repository', 'a', { url: repoURL, project: 'team' })] };
    for (const more of [global, scoped]) expect((await sent({ repoURL }, more)).repo.repo).to.equal(repoURL);
    const permits = (...patterns) => permitter(patterns)(SHOP);
    const yes = [
      ['*'],
      ['https://git.example.com/**'],
      ['https://GIT.example.com/{team,x}/sho?'],
      ['!https://other/*'],
      ['https://git.example.com/[s-u]eam/shop'],
    ];
    const no = [
      [],
      ['https://git.example.com/*'],
      ['*', '!https://git.example.com/team/*'],
      ['https://git.example.com/team/sho'],
      ['https://git.example.com/['],
    ];
    expect(yes.filter((patterns) => !permits(...patterns))).to.eql([]);
    expect(no.filter((patterns) => permits(...patterns))).to.eql([]);
  });

  it('fails with a cause that quotes no value', () => {
    for (const message of [
      '`helm template . --set a=`hunter2` --include-crds` failed exit status 1: Error: no chart',
      `Object 'Kind' is missing in '{"data":{"a":"hunter2"}}'`,
      'invalid map key: map[interface {}]interface {}{"hunter2":interface {}(nil)}',
      'line 3: cannot unmarshal !!str `hunter2` into map',
      'missing name in object\nstringData:\n  a: hunter2',
      "at '/password': 'hunter2' does not match pattern '^x$'",
      'the host refused hunter2-token',
      'loading KV pairs: literal sources [pw=hunter2 hunter2]: invalid literal source hunter2',
      'loading KV pairs: env source files: [.env]: "hunter2 x" is not a valid key name',
      'failed parsing --set data: key in a.b=hunter2 has no value',
      `\`helm template . --set a=hunter2 ${'x'.repeat(30_000)}\` failed`,
    ]) {
      expect(
        causeOf(`rpc error: code = Unknown desc = Broken: ${message}`, [{ repo: SHOP, password: 'hunter2-token' }]),
      )
        .to.match(/^Broken: /)
        .and.not.include('hunter2');
    }
  });

  it("is as discreet in Argo CD's own report of it", () => {
    const message =
      'Failed to load target state: failed to generate manifest: loading KV pairs: literal sources [pw=hunter2 oops]';
    const operationState = { phase: 'Error', message, operation: { sync: {} } };
    const status = { conditions: [{ type: 'ComparisonError', message }], operationState };
    const { comparison, operation } = observe({ metadata: { name: 'shop' }, spec: {}, status });
    for (const shown of [comparison.error, operation.message])
      expect(shown).to.include('literal sources').and.not.include('hunter2');
  });
});

describe('the renderer', () => {
  let server, renderer, requests, gate;
  const answer = (request) => ({
    manifests: [JSON.stringify({ kind: 'ConfigMap', metadata: { name: request.revision.slice(0, 1) } })],
  });

  beforeEach(async () => {
    [server, requests, gate] = [new Server(), [], undefined];
    const Response = root.lookupType('GenerateManifestResponse');
    const handle = async ({ request }, reply) => {
      requests.push(request);
      await gate;
      reply(null, answer(request));
    };
    const encode = (value) => Buffer.from(Response.encode(value).finish());
    server.register(
      '/repository.RepoServerService/GenerateManifest',
      handle,
      encode,
      (bytes) => Request.decode(bytes),
      'unary',
    );
    const port = await promisify(server.bindAsync).call(server, '127.0.0.1:0', ServerCredentials.createInsecure());
    const documents = { '/version': { gitVersion: 'v1.30.2-eks-1' }, '/apis': { groups: [] }, '/api/v1': {} };
    renderer = new Renderer({
      repoServer: { address: `127.0.0.1:${port}`, tls: 'plaintext' },
      argo,
      readDestination: async ({ name }, path) =>
        name === 'known' ? documents[path] : Promise.reject(new Error('down')),
      concurrency: 3,
    });
  });

  afterEach(() => Promise.all([renderer.close(), server.forceShutdown()]));

  it('renders a second time only after a difference', async () => {
    expect((await renderer.compare({ before: input({}, 'a1'), after: input({}, 'a2') })).differs).to.equal(false);
    expect((await renderer.compare({ before: input({}, 'a1'), after: input({}, 'b1') })).differs).to.equal(true);
    expect((await renderer.compare({ before: input({}, 'a1') })).counts).to.eql({ before: 1, after: 0 });
    expect(requests.map(({ revision, noCache }) => revision + (noCache ? '!' : '')).join(' ')).to.equal(
      'a2 a1 b1 a1 b1! a1! a1',
    );
  });

  it("sends a cluster's version on both sides or on neither", async () => {
    const at = (name) => input({}, 'a1', { name });
    await renderer.compare({ before: at('known'), after: at('known') });
    expect((await renderer.compare({ before: at('known'), after: at('unknown') })).differs).to.equal(true);
    expect(requests.map(({ kubeVersion }) => kubeVersion)).to.eql(['v1.30.2', 'v1.30.2', '', '', '', '']);
  });

  it('keeps to its cap, and keeps a slot for another caller', async () => {
    let open;
    gate = new Promise((resolve) => (open = resolve));
    const callers = ['a', 'a', 'a', 'a', 'b', 'c'];
    const all = callers.map((caller) => renderer.compare({ after: input({}, caller) }, { caller }));
    await waitFor('three requests', () => requests.length >= 3);
    expect(requests.map(({ revision }) => revision).sort()).to.eql(['a', 'a', 'b']);
    open();
    expect(await Promise.all(all)).to.have.length(6);
  });
});

describe("a revision's description", () => {
  const commit = 'abc1234';

  it('links to the commit on the common hosts, without credentials', () => {
    const pages = {
      'https://robot:hunter2@github.com/team/shop.git?token=x': 'https://github.com/team/shop/commit',
      'git@github.com:team/shop.git': 'https://github.com/team/shop/commit',
      'ssh://git@ssh.github.com:443/team/shop': 'https://github.com/team/shop/commit',
      'ssh://git@gitlab.example.com:2222/a/b/shop.git': 'https://gitlab.example.com/a/b/shop/-/commit',
      'http://gitea.example.com:3000/team/shop/': 'http://gitea.example.com:3000/team/shop/commit',
      'git@bitbucket.org:team/shop.git': 'https://bitbucket.org/team/shop/commits',
      'https://git.example.com/scm/team/shop.git': 'https://git.example.com/projects/team/repos/shop/commits',
      'https://org@dev.azure.com/org/team/_git/shop': 'https://dev.azure.com/org/team/_git/shop/commit',
      'git@ssh.dev.azure.com:v3/org/team/shop': 'https://dev.azure.com/org/team/_git/shop/commit',
    };
    for (const [url, page] of Object.entries(pages)) expect(commitLink(url, commit), url).to.equal(`${page}/${commit}`);
    expect([SHOP, 'file:///srv/github/shop'].map((url) => commitLink(url, commit))).to.eql([undefined, undefined]);
  });

  it('is short, on one line, and without an address', () => {
    const metadata = {
      message: `\n\x1b[2J${'😀'.repeat(300)}\nBody`,
      author: 'Release bot <bot@example.com>',
      date: { seconds: 1e17 },
    };
    const { subject, ...rest } = commitInfo({ repoURL: SHOP, revision: commit }, metadata);
    expect(subject).to.equal(`[2J${'😀'.repeat(196)}…`);
    expect(rest).to.eql({ author: 'Release bot', date: undefined, link: undefined });
  });
});
