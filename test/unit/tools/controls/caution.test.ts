import { expect } from 'chai';
import { cautionAfterStop, cautionFor, cautionForReturning } from '../../../../controller/tools/controls/caution.ts';

describe('a caution', () => {
  it('comes with an approval until a release has completed after a rollback or an abort', () => {
    const after = (...outcomes: string[]) =>
      cautionAfterStop(
        { action: 'approve' },
        outcomes.map((outcome, index) => ({ id: 9 - index, outcome })),
      );
    expect(after('Superseded', 'RolledBack', 'Completed')).to.include('Release 8 was rolled back');
    expect(after('Aborted')).to.include('Release 9 was aborted');
    expect([after(), after('Halted'), after('Completed', 'RolledBack')]).to.eql([undefined, undefined, undefined]);
  });

  it('comes with the skip that leaves a step only Applications with a failed prerequisite', () => {
    const skipping = (other: string) =>
      cautionFor({ action: 'skip', application: 'east' }, [
        { name: 'east', step: 1, reason: 'PrerequisiteFailed' },
        { name: 'west', step: 1, reason: other },
        { name: 'prod', step: 2, reason: 'EarlierStep' },
      ]);
    expect(skipping('PrerequisiteFailed')).to.include('goes on untried to prod');
    expect(skipping('Syncing')).to.equal(undefined);
  });

  it('comes with a plain rollback of a release that a change of lanes began', () => {
    const rollingBack = (cause: string) => cautionForReturning({ action: 'rollback' }, [{ id: 7, cause }], []);
    expect(rollingBack('Regrouped')).to.include('Release 7 began with a change of lanes');
    expect(rollingBack('Commit')).to.equal(undefined);
  });

  it('comes with a rollback to a release that went on without a returning Application', () => {
    const releases = [
      { id: 8 },
      { id: 7, actions: [{ action: 'Skip', application: 'qa' }] },
      { id: 6 },
      { id: 5, tolerated: ['prod'] },
    ];
    const returning = (control, reason = 'Passed') =>
      cautionForReturning({ action: 'rollback', ...control }, releases, [
        { name: 'qa', step: 2, reason },
        { name: 'prod', step: 3, reason: 'Passed' },
      ]);
    expect(returning({ to: 7 })).to.include('Release 7 went on without qa,');
    expect(returning({ to: 7, step: 2 })).to.include('Release 7 went on without qa,');
    expect(returning({ to: 7, step: 3 })).to.equal(undefined);
    expect(returning({ to: 7 }, 'Held')).to.equal(undefined);
    expect(returning({ to: 5 })).to.include('Release 5 went on without prod,');
    expect(returning({ to: 6 })).to.equal(undefined);
  });

  it('comes with a promotion in a step that has prerequisites, whatever its Applications wait for', () => {
    const steps = [{ step: 1 }, { step: 2, gates: ['prerequisites'] }];
    const promoting = (step: number, reason: string, inDev = 'Passed') =>
      cautionFor(
        { action: 'promote', step },
        [
          { name: 'dev', step: 1, reason: inDev },
          { name: 'prod', step: 2, reason },
        ],
        steps,
      );
    const expected = 'This deploys prod without waiting for any prerequisite, even one that has failed.';
    for (const reason of ['Prerequisite', 'PrerequisiteFailed', 'Tolerated', 'Approval', 'EarlierWave'])
      expect(promoting(2, reason), reason).to.equal(expected);
    expect(promoting(2, 'EarlierStep', 'Degraded'))
      .to.include('has failed on dev')
      .and.include(expected);
    expect(promoting(2, 'Passed')).to.equal(undefined);
    expect(promoting(1, 'EarlierStep', 'Approval')).to.equal(undefined);
  });

  it('comes with resuming a release that has failed', () => {
    const resuming = (reason: string) => cautionFor({ action: 'resume' }, [{ name: 'prod', step: 2, reason }]);
    expect(resuming('Degraded')).to.include('roll back before you resume');
    expect([resuming('Paused'), resuming('Tolerated')]).to.eql([undefined, undefined]);
  });
});
