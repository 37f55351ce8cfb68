import { expect } from 'chai';
import { placeholderProblems } from '../../../controller/api/placeholders.ts';
import { checkPolicy, POLICY_SCHEMA } from '../../../controller/api/policy-schema.ts';
import { ROLLOUT_SCHEMA } from '../../../controller/api/rollout-schema.ts';
import { parseDuration } from '../../../controller/lib/duration.ts';

const problemsOf = (spec) => checkPolicy({ spec }, placeholderProblems);
const checking = (check) => ({ steps: [{ match: { env: 'qa' }, checks: [{ name: 'a', ...check }] }] });
const prometheus = { address: 'http://127.0.0.1:1', query: 'up' };

describe('a RolloutPolicy', () => {
  for (const [spec, field] of [
    [{ defaults: { aproval: true } }, 'spec.defaults.aproval'],
    [{ defaults: { soak: 10 } }, 'spec.defaults.soak'],
    [{ defaults: { soak: '1d' } }, 'spec.defaults.soak'],
    [{ defaults: { maxFailures: true } }, 'spec.defaults.maxFailures'],
    [{ defaults: { maxFailures: '101%' } }, 'spec.defaults.maxFailures'],
    [{ steps: [{ match: {} }] }, 'spec.steps[0].match'],
    [{ onNewRelease: 'Queue' }, 'spec.onNewRelease'],
    [{ notify: [{}] }, 'spec.notify[0].url'],
    [checking({}), 'spec.steps[0].checks[0].prometheus'],
    [checking({ prometheus }), 'spec.steps[0].checks[0].prometheus'],
    [checking({ prometheus: { ...prometheus, min: 2, max: 1 } }), 'spec.steps[0].checks[0].prometheus.min'],
    [checking({ http: { url: 'http://127.0.0.1:1/{{nothing}}' } }), 'spec.steps[0].checks[0].http.url'],
    [
      checking({ http: { url: 'http://127.0.0.1:1', headers: [{ name: 'A' }] } }),
      'spec.steps[0].checks[0].http.headers[0].value',
    ],
  ]) {
    it(`is refused at ${field} for ${JSON.stringify(spec)}`, () => {
      expect(problemsOf(spec).map((problem) => problem.split(': ')[0])).to.eql([field]);
    });
  }

  it('is told in words what a text must look like', () => {
    const header = checking({ http: { url: 'example.com', headers: [{ name: 'A B', value: '' }] } });
    const problems = problemsOf({ defaults: { soak: 10, deadline: '1d', maxFailures: '101%' }, ...header });
    expect(problems.map((problem) => problem.split(': ')[1])).to.eql([
      ...Array(2).fill('must be a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)'),
      'must be a whole number, or a percentage from 0% to 100%',
      'must be a URL that begins with http:// or https://',
      'must be a header name of letters, digits, - and _',
    ]);
  });
});

describe('the schemas of our kinds', () => {
  const undescribed = ({ properties = {}, items, description }, path) => [
    ...(description ? [] : [path]),
    ...Object.entries(properties).flatMap(([name, field]) => undescribed(field, `${path}.${name}`)),
    ...(items ? undescribed(items, `${path}[]`) : []),
  ];

  it('describe every field, for kubectl explain', () => {
    expect([...undescribed(POLICY_SCHEMA, 'policy'), ...undescribed(ROLLOUT_SCHEMA, 'rollout')]).to.eql([]);
  });
});

describe('a duration', () => {
  it('is read as Go reads it', () => {
    expect(['0', '90s', '1h30m', '1.5ms'].map(parseDuration)).to.eql([0, 90_000, 5_400_000, 1.5]);
    expect(['', '5', '1d', '1h ', '-1s'].map(parseDuration)).to.eql(Array(5).fill(NaN));
  });
});
