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

  it('comes with a rollback to a release that a returning Application has skipped', () => {
    const releases = [{ id: 8 }, { id: 7, actions: [{ action: 'Skip', application: 'qa' }] }, { id: 6 }];
    const returning = (control, reason = 'Passed') =>
      cautionForReturning({ action: 'rollback', ...control }, releases, [
        { name: 'qa', step: 2, reason },
        { name: 'prod', step: 3, reason: 'Passed' },
      ]);
    expect(returning({ to: 7 })).to.include('Release 7 was skipped on qa,');
    expect(returning({ to: 7, step: 2 })).to.include('Release 7 was skipped on qa,');
    expect(returning({ to: 7, step: 3 })).to.equal(undefined);
    expect(returning({ to: 7 }, 'Held')).to.equal(undefined);
    expect(returning({ to: 6 })).to.equal(undefined);
  });

  it('comes with resuming a release that has failed', () => {
    const resuming = (reason: string) => cautionFor({ action: 'resume' }, [{ name: 'prod', step: 2, reason }]);
    expect(resuming('Degraded')).to.include('roll back before you resume');
    expect([resuming('Paused'), resuming('Tolerated')]).to.eql([undefined, undefined]);
  });
});
