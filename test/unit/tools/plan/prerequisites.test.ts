import { expect } from 'chai';
import { ADDONS, shown } from './addons.ts';
import { findingsIn, itReports, planOf } from './fixtures.ts';

const RULE = 'requires: {addon: crds}';

/** A set of one add-on, with a policy of its own. */
const setOf = (addon: string, spec: string) =>
  `---\n${ADDONS.replace('name: addons', `name: ${addon}`)
    .replaceAll('fleet', addon)
    .replace(/\[\{addon: crds.*/, `[{addon: ${addon}}]`)
    .replace(/spec:\n {2}lanes:[^]*/, `spec: ${spec}\n`)}`;
const requiring = (addon: string) => `{prerequisites: [{requires: {addon: ${addon}}}]}`;
const plain = (destination: string, metadata = '') => `---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: vault, labels: {addon: vault}${metadata}}
spec: {destination: ${destination}}
`;

describe('plan, on prerequisites', () => {
  itReports(ADDONS, [
    [
      RULE,
      'requires: {addon: "crds, dns"}',
      /^40 error .*requires.addon: .*not a valid label value; write one rule for each/,
    ],
    [RULE, 'requires: {addon=crds: ""}', /^40 error .*"addon=crds" is not a valid label name/],
    [
      RULE,
      'requires: {addon: crd}',
      /^40 warning spec.prerequisites\[0\].requires: .*did you mean \{"addon":"crds"\}\?/,
    ],
    [RULE, 'requires: {Addon: crds}', /^40 warning .*did you mean \{"addon":"crds"\}\?/],
    [RULE, 'requires: {addon: vault}', /^40 warning .*no Application in the files .*with -f/],
    [RULE, 'requires: {addon: crds, env: prod}', /^39 warning .*cert-manager-lab requires .*none on cluster lab/],
    [RULE, `${RULE}\n      sameLabels: [clustr]`, /^41 warning .*sameLabels\[0\]: .*did you mean "cluster"\?/],
    [RULE, `${RULE}\n      sameLabel: [cluster]`, /^41 error .*did you mean "sameLabels"\?/],
    [
      'match: {addon: ingress}\n',
      'match: {addon: ingres}\n',
      /^41 warning .*nothing waits; did you mean \{"addon":"ingress"\}\?/,
    ],
    [
      /match: \{addon: cert-manager\}\n.*/,
      'match: {cluster: lab}\n      requires: {env: dev}',
      /^40 warning .*so nothing waits$/,
    ],
    [
      RULE,
      'requires: {addon: ingress}',
      /^38 error .*makes a cycle: cert-manager-east requires ingress-east, ingress-east requires cert-manager-east$/,
    ],
  ]);

  it('says what each Application requires', async () => {
    const [{ prerequisites }] = (await planOf(ADDONS)).items;
    expect(prerequisites[1].groups[0]).to.eql({
      scope: 'on cluster east',
      applications: ['ingress-east'],
      requires: [{ name: 'cert-manager-east', set: 'addons', lane: 'cert-manager' }],
    });
  });

  it('fails on a prerequisite in a later step of the same lane, and accepts one in another lane', async () => {
    const text =
      `${ADDONS}    - {match: {addon: crds, env: dev}, requires: {addon: mesh, env: prod}, sameLabels: []}\n`.replace(
        '{addon: ingress}]',
        '{addon: ingress}, {addon: mesh}]',
      );
    expect(await findingsIn(text)).to.eql([]);
    const oneLane = await findingsIn(text.replace('  lanes:\n    by: [addon]\n', ''));
    expect(oneLane).to.have.length(1);
    expect(oneLane[0]).to.match(/error .*against the order of the steps: .*crds-lab requires mesh-east/);
  });

  it('names three cycles, and marks every lane that has one', async () => {
    const text = ADDONS.replace('by: [addon]', 'by: [cluster]').replace(RULE, 'requires: {addon: ingress}');
    const { items, findings } = await planOf(text);
    expect(findings.map(({ message }) => /No lane has|makes a cycle|1 more lane/.exec(message)?.[0])).to.eql([
      'No lane has',
      ...Array(3).fill('makes a cycle'),
      '1 more lane',
    ]);
    expect(items[0].lanes.map(({ problems }) => problems[0].severity)).to.eql(Array(4).fill('error'));
  });

  it('finds a prerequisite in another set, and a cycle through both', async () => {
    const text = setOf('mesh', requiring('crds')) + setOf('crds', '{}');
    expect(await findingsIn(text)).to.eql([]);
    expect(await shown(text)).to.match(/mesh-lab +requires crds-lab \(set crds\)/);
    const findings = await findingsIn(setOf('mesh', requiring('crds')) + setOf('crds', requiring('mesh')));
    expect(findings).to.have.length(2);
    for (const finding of findings)
      expect(finding).to.match(/error .*makes a cycle, across sets: mesh-\w+ requires crds-/);
  });

  it("does not apply one set's rules to the Applications of another", async () => {
    const rules = '{prerequisites: [{requires: {addon: crds}}, {match: {env: prod}, requires: {addon: dns}}]}';
    const text =
      setOf('mesh', rules) + setOf('crds', requiring('dns')) + setOf('dns', requiring('base')) + setOf('base', '{}');
    expect(await findingsIn(text)).to.eql([]);
  });

  it('takes a rule that matches only another set of the same policy for no mistake', async () => {
    const other = setOf('mesh', '{}').replace('policy: mesh', 'policy: fleet');
    expect(await findingsIn(`${ADDONS.replace(/ {2}steps: \[\{match.*\n/, '')}${other}`)).to.eql([]);
  });

  it('warns of a prerequisite that no step selects', async () => {
    const crds = setOf('crds', '{}').replace('{cluster: west, env: prod}', '{cluster: west, env: qa}');
    const findings = await findingsIn(setOf('mesh', requiring('crds')) + crds);
    expect(findings[0]).to.match(/warning .*no step selects crds-west, so mesh-west would wait/);
  });

  it('shows a prerequisite in the wave of the first Application that requires it', async () => {
    const text = ADDONS.replace('  lanes:\n    by: [addon]\n', '').replace('soak: 30s', 'waves: [1]');
    const { items, findings } = await planOf(text);
    expect(findings).to.eql([]);
    expect(items[0].steps[0].waves).to.eql([['cert-manager-lab', 'crds-lab'], ['ingress-lab']]);
    expect(items[0].steps[1].waves[0]).to.eql(['cert-manager-east', 'crds-east']);
  });

  it('warns of a prerequisite in a set that depends on this one', async () => {
    const findings = await findingsIn(setOf('mesh', requiring('crds')) + setOf('crds', '{dependsOn: [mesh]}'));
    expect(findings.join()).to.match(/^\d+ warning .*whose set crds waits for mesh by dependsOn/);
  });

  describe('on a plain Application in the files', () => {
    const mesh = setOf('mesh', '{prerequisites: [{match: {env: dev}, requires: {addon: vault}}]}');

    it('finds it, if it is in the same namespace', async () => {
      expect(await findingsIn(mesh + plain('{name: lab}'))).to.eql([]);
      expect(await shown(mesh + plain('{name: lab}'))).to.match(/mesh-lab +requires vault \(in no set\)/);
      expect((await findingsIn(mesh + plain('{name: lab}', ', namespace: team')))[0]).to.include(
        'no Application in the files',
      );
    });

    it("knows its cluster by the server's address, given the cluster's Secret", async () => {
      const text = mesh + plain('{server: "https://lab.example.com"}');
      expect((await findingsIn(text))[0]).to.include('there is none on cluster lab');
      const secret = `---
apiVersion: v1
kind: Secret
metadata: {name: lab, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: lab, server: "https://lab.example.com"}
`;
      expect(await findingsIn(text + secret)).to.eql([]);
    });
  });
});
