import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { planTree } from '../../../../controller/tools/cli/plan-tree.ts';
import { findingsIn, itReports, planOf, SHOP, WITH_POLICY } from './fixtures.ts';

const policy = (name: string, spec: string) =>
  `---\napiVersion: rollingsync.dev/v1alpha1\nkind: RolloutPolicy\nmetadata: {name: ${name}}\nspec: ${spec}\n`;
const set = (name: string, dependsOn?: string) =>
  dependsOn === undefined
    ? `---\n${SHOP.replace('name: shop', `name: ${name}`)}`
    : `---\n${SHOP.replace('name: shop', `name: ${name}\n  annotations: {rollingsync.dev/policy: ${name}}`)}` +
      policy(name, `{dependsOn: [${dependsOn}]}`);
const only = async (text: string) => {
  const findings = await findingsIn(text);
  expect(findings).to.have.length(1);
  return findings[0];
};

describe("plan, on a set's policy", () => {
  itReports(WITH_POLICY, [
    ['{env: production}', '{env: prod}', /^5 warning .*did you mean \{"env":"production"\}\?/],
    ['{env: production}', '{Env: production}', /^5 warning .*did you mean \{"env":"production"\}\?/],
    ['{env: production}', '{env: qa}', /^5 warning .*guard nothing\.$/],
    ['soak: 30s', 'rollbackAfter: 1m', /^34 warning spec.defaults.rollbackAfter: .*without onFailure: Rollback/],
    ['approval: true', 'rollbackAfter: 1m', /^35 warning spec.steps\[0\].rollbackAfter: .*without onFailure/],
    ['approval: true', 'approval: true, match: {env: dev}', /^35 error spec.steps\[0\].match: .*twice/],
    ['{soak: 30s}', '{soak: 30s}\n  rollbackAfter: 1m', /^35 error spec.rollbackAfter: .*belong in spec.defaults/],
    ['policy: careful', "policy: ''", /^5 error .*is empty/],
    ['dev/policy', 'dev/rollout-policy', /^5 error .*did you mean "rollingsync.dev\/policy"\?/],
    [
      'annotations: {rollingsync.dev/policy: careful}',
      'rollingsync.dev/policy: careful',
      /^5 error .*belongs in metadata.annotations/,
    ],
    ['kind: RolloutPolicy', 'kind: Policy', /^31 error kind: must be RolloutPolicy/],
    ['kind: RolloutPolicy\n', '', /^30 error kind: is required/],
    ['apiVersion: argoproj', ' apiVersion: argoproj', /^1 error kind: is required/],
    ['soak: 30s', 'protectFromDeletion: true', /^34 error .*does it belong in spec\?/],
    [/ {2}strategy:[^]*70%\n/, '', /^5 warning .*the policy is ignored/],
  ]);

  it('does not say that everything syncs at once while the policy, which may have the steps, is unknown', async () => {
    const text = WITH_POLICY.replace(/ {4}rollingSync:[^]*70%\n/, '').replace('policy: careful', 'policy: other');
    expect((await findingsIn(text)).join())
      .to.include('is not in the files')
      .and.not.include('at once');
  });

  it("warns of automated sync in a shared set that takes its policy's steps", async () => {
    const shared = (text: string) => text.replace('annotations: {', "annotations: {rollingsync.dev/managed: 'true', ");
    const automated = WITH_POLICY.replace(/^( +)project: .*$/m, '$&\n$1syncPolicy: {automated: {}}');
    const withPolicySteps = (text: string) =>
      text.replace(/ {4}rollingSync:[^]*70%\n/, '').replace('  defaults:', '  rollingSync: {steps: [{}]}\n  defaults:');
    expect(await only(shared(withPolicySteps(automated)))).to.match(/warning .*would halt with SharingPrecondition/);
    for (const text of [shared(automated), withPolicySteps(automated), shared(withPolicySteps(WITH_POLICY))])
      expect(await findingsIn(text)).to.eql([]);
  });

  it('says that a set that cannot be pinned is not pipelined', async () => {
    const pipelined = WITH_POLICY.replace('  defaults:', '  onNewRelease: Pipeline\n  defaults:');
    expect(await findingsIn(pipelined)).to.eql([]);
    const ignored = '  ignoreApplicationDifferences: [{jsonPointers: [/spec/source/targetRevision]}]\n  template:';
    const findings = (await findingsIn(pipelined.replace('  template:', ignored))).join('\n');
    expect(findings).to.include('leaves targetRevision to another writer').and.include('as under Finish');
  });

  it('shows what the sample policy does', async () => {
    const text = ['pricelist', 'pricelist-policy'].map((name) => readFileSync(`config/samples/${name}.yaml`, 'utf8'));
    const { items, findings } = await planOf(text.join('---\n'), { defaultPolicy: 'pricelist' });
    expect(findings).to.deep.equal([]);
    expect(items[0]).to.include({ onFailure: 'Rollback', protectFromDeletion: true });
    const shown = JSON.stringify(planTree(items[0], 120));
    expect(shown).to.include('onFailure Rollback').and.include('protectFromDeletion').and.include('rollbackAfter 2m');
  });
});

describe('plan, on dependsOn without a cluster', () => {
  it('accepts a set that is in the files', async () => {
    const { items, findings } = await planOf(set('shop', 'database') + set('database'));
    expect(findings).to.deep.equal([]);
    expect(items[0].dependsOn).to.deep.equal(['database']);
  });

  it('fails on a set that is not in the files, and says what to do if it exists', async () => {
    expect(await only(set('shop', 'database'))).to.match(/^6 error .*argocd\/database.* not in the files.*-f/);
    expect(await only(policy('shop', '{dependsOn: [database]}'))).to.match(/^5 error spec.dependsOn\[0\]/);
  });

  it('names the set that was probably meant', async () => {
    expect(await only(set('shop', 'databse') + set('database'))).to.match(/^6 error .*did you mean "database"\?/);
  });

  it('fails on what can be the name of no set', async () => {
    expect(await only(set('shop', 'argocd/database'))).to.match(/^6 error .*cannot be a set's name/);
  });

  it('fails on a set without steps, which never has a rollout', async () => {
    const plain = set('database').replace(/ {2}strategy:[^]*70%\n/, '');
    expect(await only(set('shop', 'database') + plain)).to.match(/^6 error .*has no RollingSync steps/);
  });

  it('does not count a set in another namespace', async () => {
    const elsewhere = set('database').replace('name: database', 'name: database\n  namespace: team');
    expect(await only(set('shop', 'database') + elsewhere)).to.match(/^6 error .*in the namespace team/);
  });

  it('does not call a set absent whose file has a mistake', async () => {
    const broken = set('database').replace('[dev]', 'dev');
    expect(await only(set('shop', 'database') + broken)).to.match(/values: must be a list/);
  });

  it('fails on a set that waits for itself, and on each set of a cycle', async () => {
    expect(await only(set('shop', 'shop'))).to.match(/^6 error .*shop -> shop/);
    const findings = await findingsIn(set('a', 'b') + set('b', 'c') + set('c', 'b'));
    expect(findings.map((one) => / error .*: (\w(?: -> \w)+)/.exec(one)?.[1])).to.eql(['b -> c -> b', 'c -> b -> c']);
  });
});

describe('plan, on steps and waves from a policy', () => {
  const steps = (env: string) =>
    `rollingSync: {steps: [{matchExpressions: [{key: env, operator: In, values: [dev]}]}, {matchExpressions: [{key: env, operator: In, values: [${env}]}]}]}`;
  const stepless = (spec: string) =>
    WITH_POLICY.replace(/ {4}rollingSync:[^]*70%\n/, '').replace('defaults: {soak: 30s}', spec);

  it('shows the steps, and the Applications of each wave', async () => {
    const { items, findings } = await planOf(stepless(`${steps('production')}\n  defaults: {waves: [1]}`));
    expect(findings).to.eql([]);
    expect(items[0].steps.map(({ waves }) => waves)).to.eql([[['lab']], [['ap'], ['eu', 'us']]]);
  });

  it("reports a mistake in those steps as the policy's", async () => {
    const findings = await findingsIn(stepless(steps('prod')));
    expect(findings.join('\n')).to.match(/^5 \w+ .*the policy's spec.rollingSync.steps\[1\]/m);
  });

  it('warns of a waveBy label that the Applications lack', async () => {
    expect(await only(stepless(`${steps('production')}\n  defaults: {waves: [1], waveBy: cluster}`))).to.include(
      'is missing on ap',
    );
  });
});
