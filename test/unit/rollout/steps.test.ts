import { expect } from 'chai';
import { describeGates, gatesOf } from '../../../controller/rollout/topology/gates.ts';
import { misspeltRuleWarnings } from '../../../controller/rollout/topology/prerequisites.ts';
import { maxUpdateOf, stepOf, stepsOf, stepWarnings } from '../../../controller/rollout/topology/steps.ts';

const read = (...steps) => stepsOf({ strategy: { type: 'RollingSync', rollingSync: { steps } } });
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const fleet = (...labels) => labels.map((labels, index) => ({ name: `app-${index}`, labels }));

describe('steps', () => {
  it('give an Application to the first that selects it, and let an absent label pass NotIn', () => {
    const steps = read(where('env', 'In', 'dev'), where('tier', 'NotIn', 'edge'), {});
    expect([{ env: 'dev' }, {}, { tier: 'edge' }].map((labels) => stepOf(steps, labels))).to.eql([1, 2, 3]);
    expect(stepOf(read(where('constructor', 'In', '')), {})).to.equal(-1);
  });

  for (const [maxUpdate, limit] of [
    [undefined, 7],
    [2, 2],
    ['2', 2],
    [0, 0],
    ['0%', 0],
    ['1%', 1],
    ['50%', 3],
  ]) {
    it(`let ${limit} of 7 update under maxUpdate ${JSON.stringify(maxUpdate)}`, () => {
      expect(maxUpdateOf(read({ maxUpdate })[0], 7)).to.equal(limit);
    });
  }

  it('name the field that they cannot read', () => {
    const problems = read({ maxUpdate: 'half' }, { maxUpdate: -1 }, where('env', 'Exists')).map(
      ({ problem }) => problem,
    );
    expect(problems[0]).to.include('steps[0].maxUpdate');
    expect(problems[1]).to.include('steps[1].maxUpdate');
    expect(problems[2]).to.include('steps[2].matchExpressions[0].operator');
  });

  it('warn of an empty step, an overlap and an unselected Application', () => {
    const steps = read(where('env', 'In', 'dev'), where('env', 'In', 'dev', 'stage'));
    const warnings = stepWarnings(steps, fleet({ env: 'dev' }, { env: 'staging' }));
    expect(warnings.map(({ reason }) => reason)).to.eql(['EmptyStep', 'Overlap', 'Unselected']);
    expect(warnings[0].message).to.include('step 2').and.to.include('env=[dev, staging]');
  });

  it('blame an early step that selects everything for the empty ones after it', () => {
    const applications = fleet({ env: 'dev' }, { env: 'qa' }, { env: 'prod' });
    const emptyStep = (...steps) =>
      stepWarnings(read(...steps), applications).find(({ reason }) => reason === 'EmptyStep')?.message;
    const [dev, prod] = [where('env', 'In', 'dev'), where('env', 'In', 'prod')];
    expect(emptyStep({}, {}, {})).to.match(
      /^Step 1 has no matchExpressions.* leaves none for steps 2, 3\..*matchLabels/,
    );
    expect(emptyStep(dev, { maxUpdate: 1 }, prod)).to.match(/^Step 2 has no matchExpressions.* none for step 3\./);
    expect(emptyStep(where('env', 'NotIn'), prod)).to.match(/^Step 1 has NotIn without a key or values/);
    expect(emptyStep(where('env', 'In', 'lab'), {}, prod)).to.match(/^Step 2 has.*No Application is in step 1 \(/);
    expect(emptyStep(dev, {})).to.equal(undefined);
  });
});

describe('the gates of a step', () => {
  const steps = read(where('env', 'In', 'dev'), {});
  const applications = fleet({ env: 'dev' }, { env: 'qa' }, { env: 'prod', region: 'eu' }, { env: 'prod' });
  const described = (policy) => [...gatesOf(policy, steps, applications).gates.values()].map(describeGates);

  it('are the defaults, where no entry gives the setting', () => {
    const policy = {
      defaults: { soak: '1m', approval: true },
      steps: [{ match: { env: 'dev' }, soak: '0', approval: false }],
    };
    expect(described(policy)).to.eql([[], ['approval', 'soak 1m']]);
  });

  it('are the strictest of the entries that match, with all their checks', () => {
    const entries = [
      { match: { env: 'qa' }, soak: '1h', deadline: '0', maxFailures: '70%', checks: [{ name: 'a' }] },
      { match: { env: 'prod', region: 'eu' }, soak: '90s', deadline: '5m', maxFailures: 3, checks: [{ name: 'b' }] },
    ];
    expect(described({ steps: entries })).to.eql([
      [],
      ['deadline 5m', 'maxFailures 2', 'soak 1h', 'check a', 'check b'],
    ]);
  });

  it('come only from an entry whose labels are all on one Application', () => {
    const policy = { steps: [{ match: { env: 'qa', region: 'eu' }, approval: true }] };
    expect(described(policy)).to.eql([[], []]);
    expect(gatesOf(policy, steps, applications).warnings[0].message).to.include('spec.steps[0]');
  });
});

describe("a policy's entry that matches no step", () => {
  const warningsFor = (entries, ...labels) => gatesOf({ steps: entries }, read({}), fleet(...labels)).warnings;
  const reasonsFor = (entries, ...labels) => warningsFor(entries, ...labels).map(({ reason }) => reason);

  for (const [match, labels] of [
    [{ env: 'production' }, { env: 'prod' }],
    [{ env: 'prod' }, { env: 'production' }],
    [{ env: 'Prod' }, { env: 'prod' }],
    [{ env: 'prod ' }, { env: 'prod' }],
    [{ env: 'prdo' }, { env: 'prod' }],
    [{ env: 'prd' }, { env: 'production' }],
    [{ env: 'stage' }, { env: 'staging' }],
    [{ env: 'QA' }, { env: 'qa' }],
    [{ env: 'prod_eu' }, { env: 'prod-eu' }],
    [{ env: 'production-eu' }, { env: 'prod-eu' }],
    [{ env: 'prod-*' }, { env: 'prod-eu' }],
    [{ env: 'qa, prod' }, { env: 'prod' }],
    [{ evn: 'prod' }, { env: 'prod' }],
    [{ Env: 'prod' }, { env: 'prod' }],
    [{ environment: 'production' }, { env: 'prod' }],
    [{ wave: '1' }, { 'example.com/wave': '1' }],
    [{ stage: 'prod' }, { env: 'prod' }],
    [
      { env: 'prod', regoin: 'eu' },
      { env: 'prod', region: 'eu' },
    ],
  ]) {
    it(`is misspelt with ${JSON.stringify(match)} for ${JSON.stringify(labels)}`, () => {
      const warnings = warningsFor([{ match, approval: true }], { env: 'dev' }, labels);
      expect(warnings.map(({ reason }) => reason)).to.eql(['MisspeltPolicyStep']);
      expect(warnings[0].message).to.include(`did you mean ${JSON.stringify(labels)}?`);
    });
  }

  for (const [match, labels] of [
    [{ env: 'staging' }, { env: 'prod' }],
    [{ env: 'prod' }, { env: 'preprod' }],
    [{ env: 'production' }, { env: 'nonproduction' }],
    [{ env: 'prod' }, { env: 'non-prod' }],
    [{ env: 'prod-us' }, { env: 'prod-eu' }],
    [{ env: 'prod2' }, { env: 'prod1' }],
    [{ region: 'us-east-1' }, { region: 'us-west-1' }],
    [{ cloud: 'aks' }, { cloud: 'aws' }],
    [{ critical: 'true' }, { canary: 'true' }],
    [
      { env: 'production', region: 'us' },
      { env: 'prod', region: 'eu' },
    ],
  ]) {
    it(`may be for another set with ${JSON.stringify(match)} beside ${JSON.stringify(labels)}`, () => {
      expect(reasonsFor([{ match, approval: true }], labels)).to.eql(['UnmatchedPolicyStep']);
    });
  }

  it('is not misspelt if another entry gives its settings to the other spelling', () => {
    const production = { match: { env: 'production' }, approval: true };
    const beside = (settings) => reasonsFor([production, { match: { env: 'prod' }, ...settings }], { env: 'prod' });
    expect(beside({ approval: true })).to.eql(['UnmatchedPolicyStep']);
    expect(beside({ soak: '1m' })).to.eql(['MisspeltPolicyStep']);
  });

  it('comes first when it is misspelt', () => {
    const entries = [{ match: { env: 'lab' } }, { match: { env: 'production' }, approval: true }];
    expect(reasonsFor(entries, { env: 'prod' })).to.eql(['MisspeltPolicyStep', 'UnmatchedPolicyStep']);
  });
});

describe('a prerequisite that matches nothing', () => {
  const rule = (addon: string) => ({ match: { addon }, requires: { addon: 'crds' } });
  const warningsFor = (...rules) => misspeltRuleWarnings(rules, fleet({ addon: 'ingress' }, { addon: 'crds' }));

  it('is misspelt if it nearly matches', () => {
    expect(warningsFor(rule('ingres'))[0].message).to.include('did you mean {"addon":"ingress"}?');
  });

  it('may be for another set, or for another spelling', () => {
    expect([warningsFor(rule('mesh')), warningsFor(rule('ingres'), rule('ingress'))]).to.eql([[], []]);
  });
});
