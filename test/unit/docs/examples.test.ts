import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { placeholderProblems } from '../../../controller/api/placeholders.ts';
import { checkPolicy, SPEC } from '../../../controller/api/policy-schema.ts';
import { checkSet } from '../../../controller/api/set-schema.ts';
import { isOptedIn, missingPreconditions } from '../../../controller/reconcile/world/sharing.ts';
import { PAGES } from './pages.ts';

const EXAMPLES = [...PAGES].flatMap(([page, { yamlBlocks }]) =>
  yamlBlocks.flatMap((block) => parseAllDocuments(block)).map((document) => ({ page, value: document.toJS() ?? {} })),
);

function problemsOf(examples, check): string[] {
  expect(examples).to.have.length.above(0);
  return examples.flatMap(({ page, value }) => check(value).map((problem) => `${page}: ${problem}`));
}

describe('the examples of the manual', () => {
  const sets = EXAMPLES.filter(({ value }) => value.kind === 'ApplicationSet');

  it('show sets that a default install takes', () => {
    const check = (set) =>
      isOptedIn(set) ? missingPreconditions(set, { wantsRollout: false }) : ['the set has not opted in'];
    expect(problemsOf(sets, check)).to.eql([]);
  });

  it('show valid sets', () => {
    const whole = sets.filter(({ value }) => value.spec.template);
    expect(problemsOf(whole, checkSet)).to.eql([]);
  });

  it('show valid policies, and valid parts of a policy', () => {
    const hasPolicyField = (spec) => Object.keys(spec ?? {}).some((field) => field in SPEC.properties);
    const policies = EXAMPLES.filter(({ value }) => hasPolicyField(value.spec ?? value));
    expect(problemsOf(policies, (value) => checkPolicy({ spec: value.spec ?? value }, placeholderProblems))).to.eql([]);
  });
});
