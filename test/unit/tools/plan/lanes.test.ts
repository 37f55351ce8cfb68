import { expect } from 'chai';
import { planOfLane } from '../../../../controller/tools/plan/lane-plans.ts';
import { ADDONS, shown } from './addons.ts';
import { findingsIn, itReports, planOf, SHOP } from './fixtures.ts';

const withAddons = (count: number) =>
  ADDONS.replace(
    '{addon: ingress}]',
    `{addon: ingress}${Array.from({ length: count }, (_, at) => `, {addon: a${at}}`).join('')}]`,
  );
const failureOf = (text: string, lane: string) => planOf(text, { lane }).then(JSON.stringify, String);

describe('plan, on a set with lanes', () => {
  itReports(ADDONS, [
    ['by: [addon]', 'by: [addons]', /^35 warning spec.lanes.by\[0\]: .*all share one lane; did you mean "addon"\?/],
    ['by: [addon]', 'by: [team]', /^35 warning spec.lanes.by\[0\]: .*they have addon, cluster, env$/],
    ['by: [addon]', 'by: [cluster]', /^35 warning spec.lanes.by: No lane has Applications in more than one step/],
    ['by: [addon]', 'by: addon', /^35 error spec.lanes.by: /],
    ['  lanes:', '  lane:', /^34 error .*did you mean "lanes"\?/],
  ]);

  it('shows a row for each lane, and in a cell only the gates that not every lane has', async () => {
    expect(await findingsIn(ADDONS)).to.eql([]);
    expect((await shown(ADDONS)).split('\n').slice(0, 8)).to.eql([
      'argocd/addons  12 Applications in 2 steps, 3 lanes by addon, policy fleet',
      'Step 1  env In [dev]   3 Applications  soak 30s',
      'Step 2  env In [prod]  9 Applications  soak 30s',
      '',
      'LANE          STEP 1  STEP 2                     REQUIRES',
      'cert-manager  1       3, 2 at a time             crds',
      'crds          1       3, 2 at a time',
      'ingress       1       3, 2 at a time · approval  cert-manager',
    ]);
  });

  it("counts maxUpdate, waves and the failure budget in each lane, and the set's steps have them side by side", async () => {
    const [plan] = (await planOf(ADDONS.replace('soak: 30s', 'waves: [1], maxFailures: 34%'))).items;
    expect(plan.lanes[1].steps[1]).to.deep.include({
      maxUpdate: 2,
      gates: ['waves 1', 'maxFailures 1'],
      waves: [['crds-east'], ['crds-north', 'crds-west']],
    });
    expect(plan.steps[1].maxUpdate).to.equal(6);
    expect(plan.steps[1].waves[0]).to.eql(['cert-manager-east', 'crds-east', 'ingress-east']);
    expect(plan.steps[1].batches.map(({ length }) => length)).to.eql([3, 6]);
  });

  it('does not call a step empty that only some lanes lack', async () => {
    const byCluster = ADDONS.replace('by: [addon]', 'by: [cluster]');
    const findings = await findingsIn(byCluster);
    expect(findings.map((finding) => /No lane has Applications in more than one step/.test(finding))).to.eql([true]);
    expect(await shown(byCluster)).to.match(/^lab +3 +- +its own lane$/m);
  });

  it('warns of the Applications without the label, and shows their lane first', async () => {
    const text = ADDONS.replace('{addon: ingress}]', "{addon: ingress}, {addon: ''}]").replace(
      "name: '{{addon}}",
      "name: 'x{{addon}}",
    );
    expect(await findingsIn(text)).to.have.length(1);
    expect((await findingsIn(text))[0]).to.match(/^35 warning .*missing or empty on x-east/);
    expect(await shown(text)).to.match(/REQUIRES\n! +_unlabelled .*lacks the lane label\n/);
  });

  it('gives lanes that are alike one row, after those with findings', async () => {
    const text = withAddons(497) + '    - {match: {addon: a400}, requires: {addon: mesh}}\n';
    const rows = /LANE.*\n([^]*)\n--lane/.exec(await shown(text))[1].split('\n');
    expect(rows.map((row) => row.slice(0, 19).trim())).to.eql([
      '!  a400',
      'a0 and 496 more',
      'cert-manager',
      'ingress',
    ]);
  });

  it('fails on more lanes than the controller takes', async () => {
    const findings = await findingsIn(withAddons(498).replace('by: [addon]', 'by: [addon, cluster]'));
    expect(findings).to.have.length(1);
    expect(findings[0]).to.match(/^35 error spec.lanes.by: .*2004 lanes/);
  });

  it('shows the tree of one lane, and leaves out the sets without it', async () => {
    const { items } = await planOf(`${ADDONS}---\n${SHOP}`, { lane: 'ingress' });
    expect(items.map(({ name, lane, applications }) => [name, lane, applications.length])).to.eql([
      ['addons', 'ingress', 4],
    ]);
    const tree = await shown(ADDONS, { lane: 'ingress' });
    expect(tree)
      .to.include('batch 2  ingress-west')
      .and.match(/ingress-lab +requires cert-manager-lab\n/);
    expect(tree).not.to.include('crds');
  });

  it("keeps a lane's changes, with those of its Applications that would be deleted", async () => {
    const [plan] = (await planOf(ADDONS)).items;
    const change = (action, application) => ({ action, application, fields: [] });
    const changes = [change('Create', 'crds-lab'), change('Delete', 'crds-old'), change('Delete', 'ingress-old')];
    const live = ['crds', 'ingress'].map((addon) => ({ name: `${addon}-old`, labels: { addon } }));
    expect(planOfLane({ ...plan, changes }, 'crds', live).changes).to.eql(changes.slice(0, 2));
  });

  it('refuses a lane that no set has', async () => {
    expect(await failureOf(ADDONS, 'ingres')).to.include('did you mean "ingress"?');
    expect(await failureOf(ADDONS, 'mesh')).to.include('the lanes are cert-manager, crds, ingress');
    expect(await failureOf(SHOP, 'mesh')).to.include('no set in the files has lanes');
  });

  it('adds no field to the plan of a set without lanes', async () => {
    const [plan] = JSON.parse(JSON.stringify((await planOf(SHOP)).items));
    expect(plan).to.have.all.keys('name', 'namespace', 'strategy', 'applications', 'steps', 'unselected');
  });
});
