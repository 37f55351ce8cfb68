import { expect } from 'chai';
import { extensionFor } from '../../../controller/tools/extension/extension-choice.ts';
import { headlineOf, isWorthShowing, ownPartOf } from '../../../controller/tools/extension/words.ts';
import type { RolloutOfApplication } from '../../../controller/tools/server/protocol.ts';

describe("the item in Argo CD's status panel", () => {
  const rollout = (more: Partial<RolloutOfApplication> = {}): RolloutOfApplication => ({
    ...{ set: { namespace: 'argocd', name: 'shop' }, steps: 4, step: 3, paused: false },
    ...{ phase: 'Waiting', look: 'Waiting', reason: 'Approval', message: '' },
    application: { step: 3, state: 'Waiting', reason: 'Approval' },
    ...more,
  });
  const completed = { phase: 'Completed', look: 'Completed', reason: 'Completed', step: undefined } as const;

  it('says where the rollout stands', () => {
    const headlines = [
      {},
      { paused: true },
      { paused: true, reason: 'Paused' },
      { phase: 'Halted', reason: 'SyncFailed' },
      { phase: 'Halted', reason: 'InvalidPolicy', step: undefined },
      { phase: 'Halted', reason: 'RolledBack' },
      completed,
      { ...completed, look: 'Warning' },
    ].map((more) => headlineOf(rollout(more as Partial<RolloutOfApplication>)));
    expect(headlines).to.deep.equal([
      'Step 3 of 4: waits for approval',
      'Step 3 of 4: waits for approval, paused',
      'Step 3 of 4: paused',
      'Step 3 of 4: halted (sync failed)',
      'Halted (invalid policy)',
      'Rolled back',
      'Completed',
      'Completed, needs a look',
    ]);
  });

  it("tells the Application's own step from the open one", () => {
    const parts = [
      { step: 3, state: 'Waiting', reason: 'Approval' },
      { step: 4, state: 'Waiting', reason: 'EarlierStep' },
      { step: 3, state: 'Excused', reason: 'Held' },
      { step: -1, state: 'Unselected', reason: 'Unselected' },
    ].map((application) => ownPartOf(rollout({ application } as Partial<RolloutOfApplication>)));
    expect(parts).to.deep.equal([
      'This Application is in that step',
      'This Application, in step 4: waits for its turn',
      'This Application, in step 3: held',
      'This Application: in no step',
    ]);
  });

  it('is left out for a set without steps, unless something stops that set', () => {
    const shown = [{}, { paused: true }, { phase: 'Halted' as const }].map((more) =>
      isWorthShowing(rollout({ ...completed, steps: 0, ...more })),
    );
    expect(shown).to.deep.equal([false, true, true]);
  });
});

describe('the extension that a control goes through', () => {
  const groupExtensions = ['sre', 'qa'].map((group) => ({ group, extension: `as-${group}` }));
  const entry = (group: string, missing = 1, approvedBy: string[] = []) => ({
    groups: [group],
    minimum: 1,
    missing,
    approvedBy,
  });
  const chosen = (invocable: string[], ...approvers: ReturnType<typeof entry>[]) =>
    extensionFor({ approvers }, { user: 'ann', groupExtensions, invocable });

  it('is that of a group which the step names, if the user may invoke it', () => {
    expect(chosen(['rollingsync-steer', 'as-sre', 'as-qa'], entry('qa'))).to.equal('as-qa');
    expect(chosen(['rollingsync-steer', 'as-sre'], entry('qa'))).to.equal('rollingsync-steer');
  });

  it("is that of a group which still lacks this user's approval", () => {
    expect(chosen(['as-sre', 'as-qa'], entry('sre', 0, ['bob']), entry('qa'))).to.equal('as-qa');
    expect(chosen(['as-sre', 'as-qa'], entry('sre', 1, ['ann']), entry('qa'))).to.equal('as-qa');
  });

  it("is none if the user has only a group's extension, and the control is not for that group", () => {
    expect(chosen(['as-sre'], entry('qa'))).to.equal(undefined);
    expect(extensionFor(undefined, { user: 'ann', groupExtensions, invocable: ['as-sre'] })).to.equal(undefined);
  });
});
