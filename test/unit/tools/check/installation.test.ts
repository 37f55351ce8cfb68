import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { IN_CLUSTER } from '../../../../controller/argocd/clusters.ts';
import { judgeCrds } from '../../../../controller/tools/check/crds.ts';
import { Needs } from '../../../../controller/tools/check/needs.ts';

const fileOf = (path: string) => new URL(`../../../../${path}`, import.meta.url);
const read = (path: string) => readFileSync(fileOf(path), 'utf8');

describe('the check of the CRDs', () => {
  const published = () =>
    Object.fromEntries(
      readdirSync(fileOf('crds'))
        .filter((file) => file.endsWith('.yaml'))
        .map((file) => parse(read(`crds/${file}`)).spec)
        .map(({ names, versions }) => [`dev.rollingsync.v1alpha1.${names.kind}`, versions[0].schema.openAPIV3Schema]),
    );

  const STATUS = '/apis/rollingsync.dev/v1alpha1/namespaces/{namespace}/applicationsetrollouts/{name}/status';
  const documentOf = (schemas) => ({
    paths: { [STATUS]: {}, [STATUS.replace('applicationset', 'lane')]: {} },
    components: { schemas },
  });

  it('names a missing status subresource', () => {
    expect(judgeCrds({ ...documentOf(published()), paths: {} }, true).problems).to.deep.equal([
      'applicationsetrollouts.rollingsync.dev lacks the status subresource',
    ]);
  });

  it("passes this version's CRDs, and later ones that have more", () => {
    const schemas = published();
    schemas['dev.rollingsync.v1alpha1.RolloutPolicy'].properties.spec.properties.later = { type: 'string' };
    expect(judgeCrds(documentOf(schemas), true)).to.deep.include({ result: 'OK', problems: [] });
  });

  it('names a missing CRD, field and allowed value', () => {
    const schemas = published();
    delete schemas['dev.rollingsync.v1alpha1.DeletionMarker'];
    const { spec } = schemas['dev.rollingsync.v1alpha1.RolloutPolicy'].properties;
    delete spec.properties.protectFromDeletion;
    delete spec.properties.steps.items.properties.soak;
    schemas['dev.rollingsync.v1alpha1.ApplicationSetRollout'].properties.status.properties.phase.enum = [
      ...['Progressing', 'Waiting', 'Completed'],
    ];
    const { result, problems } = judgeCrds(documentOf(schemas), false);
    expect(result).to.equal('Failed');
    expect(problems).to.have.length(3);
    expect(problems[0]).to.equal('applicationsetrollouts.rollingsync.dev lacks status.phase: Halted');
    expect(problems[1]).to.include('spec.steps[].soak').and.include('spec.protectFromDeletion');
    expect(problems[2]).to.equal('deletionmarkers.rollingsync.dev is missing');
  });

  it('needs the LaneRollout only for a policy with lanes', () => {
    const { ['dev.rollingsync.v1alpha1.LaneRollout']: _, ...older } = published();
    const { result, message } = judgeCrds(documentOf(older), true);
    expect(result).to.equal('OK');
    expect(message).to.include('Before a policy has lanes');
    expect(judgeCrds(documentOf(older), true, true).problems).to.deep.equal([
      'lanerollouts.rollingsync.dev is missing',
    ]);
    expect(judgeCrds(documentOf(published()), true, true).result).to.equal('OK');
  });

  it('needs the RolloutPiece only for a large set', () => {
    const { ['dev.rollingsync.v1alpha1.RolloutPiece']: _, ...older } = published();
    const { result, message } = judgeCrds(documentOf(older), true);
    expect([result, message.includes('Before a set has thousands of Applications')]).to.eql(['OK', true]);
    expect(judgeCrds(documentOf(older), true, false, true).problems).to.eql([
      'rolloutpieces.rollingsync.dev is missing',
    ]);
  });

  it('expects no CRD before the controller is installed', () => {
    expect(judgeCrds({}, false).result).to.equal('Skipped');
    expect(judgeCrds({}, true).result).to.equal('Failed');
  });
});

describe('the permissions that the check asks about', () => {
  const granted = (path: string) =>
    parseAllDocuments(read(path))
      .flatMap((document) => document.toJS().rules ?? [])
      .flatMap(({ apiGroups: [group], resources, verbs }) =>
        resources.flatMap((resource) => verbs.map((verb) => `${verb} ${group}/${resource}`)),
      );
  const needed = (spec, members = [], diff = true) => {
    const needs = new Needs('argocd', false);
    const clusters = { resolve: ({ server }) => ({ server }) };
    needs.addSet({
      set: { metadata: { namespace: 'argocd' } },
      policy: { namespace: 'team', spec },
      diff: {
        members: new Map(members.map((member, index) => [`app-${index}`, member])),
        gates: new Map([[1, { diff }]]),
      },
      world: { installation: () => ({ clusters }) },
    });
    return needs.all;
  };
  const inWords = ({ verb, group, resource, subresource }) =>
    `${verb} ${[group, resource, ...(subresource ? [subresource] : [])].join('/')}`;

  it('are those of the base manifests, but for the one that only some clusters ask for', () => {
    expect([
      ...needed({ lanes: { by: ['addon'] } }, Array(2001).fill({})).map(inWords),
      'update argoproj.io/applicationsets/finalizers',
    ]).to.have.members(granted('config/base/rbac.yaml'));
  });

  it('include LaneRollouts only if a policy has lanes', () => {
    expect(needed({}).filter(({ resource }) => resource === 'lanerollouts')).to.deep.equal([]);
  });

  it('include RolloutPieces only if a set is large', () => {
    expect(needed({}, Array(2000).fill({})).filter(({ resource }) => resource === 'rolloutpieces')).to.deep.equal([]);
  });

  it('include RolloutDiffs only if a step stores its diff', () => {
    expect(needed({}, [], false).filter(({ resource }) => resource === 'rolloutdiffs')).to.deep.equal([]);
  });

  it("include a policy's Secrets, and the workloads that it restarts in the controller's own cluster", () => {
    const headers = (name: string) => [{ name: 'Authorization', secretRef: { name, key: 'token' } }];
    const to = (server: string, namespace: string) => ({ target: { spec: { destination: { server, namespace } } } });
    const needs = needed(
      {
        restartOnConfigChange: true,
        defaults: { checks: [{ http: { headers: headers('http') } }] },
        steps: [{ checks: [{ prometheus: { headers: headers('prometheus') } }] }],
        notify: [{ urlSecretRef: { name: 'slack', key: 'url' } }],
      },
      [to(IN_CLUSTER.server, 'near'), to('https://far.example.com', 'far')],
    );
    const within = (namespace: string) => needs.filter((need) => need.namespace === namespace);
    expect(within('team').map(({ name }) => name)).to.have.members(['http', 'prometheus', 'slack']);
    expect(within('far')).to.deep.equal([]);
    expect(within('near').map(inWords)).to.include('patch apps/deployments');
    expect(granted('config/components/restart-on-config-change/rbac.yaml')).to.include.members(
      within('near').map(inWords),
    );
  });
});
