import { expect } from 'chai';
import { missingPreconditions } from '../../../controller/reconcile/world/sharing.ts';

describe("a set that the stock controller watches too, with its policy's steps", () => {
  const problemsOf = (spec: object) =>
    missingPreconditions(
      { metadata: {}, spec: { syncPolicy: { applicationsSync: 'create-only' }, ...spec }, status: { resources: [{}] } },
      { wantsRollout: true, policySteps: [{}] },
    );

  it('goes on, though the stock controller reports no steps', () => {
    expect(problemsOf({ template: { spec: {} } })).to.eql([]);
  });

  it('holds if the stock controller would create Applications with automated sync', () => {
    const inTemplate = { template: { spec: { syncPolicy: { automated: {} } } } };
    const inPatch = { templatePatch: 'spec:\n  syncPolicy:\n    automated: {}' };
    for (const spec of [inTemplate, inPatch])
      expect(problemsOf(spec).join()).to.include('Take syncPolicy.automated out');
  });
});
