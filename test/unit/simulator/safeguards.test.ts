/** Scripts that hold, and that the judges must fail under a controller without the safeguard. */
import { expect } from 'chai';
import { findCommit, RELEASED, withThread } from '../../simulator/bundle.ts';
import { MUTATIONS } from '../../simulator/mutations.ts';
import { play, type Script } from '../../simulator/play.ts';

const steps = [{ size: 1 }, { size: 1 }];
const run = { do: 'run' } as const;
const rest = { do: 'rest' } as const;
const webhook = { do: 'webhook' } as const;
const dropAll = { do: 'leave', count: 2 } as const;

interface Case {
  rule: string;
  script: Script;
  /** Part of what the judge says when the rule is broken. */
  verdict: string;
  mutation: keyof typeof MUTATIONS;
}

const CASES: Case[] = [
  {
    rule: 'a dependant never deploys a commit that failed in the other set, though its fix passed there',
    script: {
      setup: { steps, dependsOn: true, finish: true },
      moves: [
        { do: 'commit', flaw: 'degraded', platform: true },
        webhook,
        rest,
        { do: 'commit', platform: true },
        webhook,
      ],
    },
    verdict: 'never ran soundly on the platform',
    mutation: 'same-revision-in-the-other-set',
  },
  {
    rule: 'a confirmation ends with the deletion that it was given for',
    script: {
      setup: { steps },
      moves: [
        { do: 'pause' },
        dropAll,
        run,
        { do: 'confirmDeletion' },
        run,
        { do: 'restore' },
        { do: 'resume' },
        rest,
        dropAll,
      ],
    },
    verdict: 'on the confirmation of an earlier deletion',
    mutation: 'ending-a-confirmation',
  },
  {
    rule: 'an Abort that had no effect does not cancel a later rollback',
    script: { setup: { steps }, moves: [{ do: 'commit' }, webhook, rest, { do: 'abort' }, run, { do: 'rollback' }] },
    verdict: 'an old Abort, which had no effect',
    mutation: 'voiding-requests',
  },
  {
    rule: 'a promotion does not outlast a rollback',
    script: {
      setup: { steps: [{ size: 1 }, { size: 1, approval: true }] },
      moves: [
        { do: 'commit' },
        webhook,
        rest,
        { do: 'promote', step: 2 },
        rest,
        { do: 'rollback' },
        rest,
        { do: 'retry' },
      ],
    },
    verdict: 'its Promote ended with an earlier attempt',
    mutation: 'attempts',
  },
  {
    rule: 'a promotion that waits for the controller takes no commit from after it',
    script: {
      setup: { steps },
      moves: [{ do: 'kill' }, { do: 'promote', step: 2 }, { do: 'commit' }],
    },
    verdict: 'takes a commit from after it',
    mutation: 'old-promotions',
  },
  {
    rule: 'a set that is deleted in the foreground loses its Applications in reverse order',
    script: {
      setup: { steps, reverse: true, alone: true },
      moves: [{ do: 'stall', actor: 'controller' }, { do: 'deleteSet', cascade: 'foreground' }, run],
    },
    verdict: 'app-a is deleted before app-b is gone',
    mutation: 'second-owner',
  },
  {
    rule: 'a pause puts off the deletion of a set',
    script: { setup: { steps }, moves: [{ do: 'pause' }, rest, { do: 'deleteSet' }] },
    verdict: 'is collected during a pause',
    mutation: 'second-owner',
  },
];

describe('the judges of the simulator', function () {
  this.timeout(30 * 60_000);

  for (const { rule, script, verdict, mutation } of CASES) {
    it(rule, async () => {
      const { guarantees, clock } = await play(script);
      expect(guarantees.violation, clock.story()).to.equal(undefined);
      const { violation, story } = await withThread(({ replay }) => replay(script), { mutation: MUTATIONS[mutation] });
      expect(violation?.message ?? '', story).to.include(verdict);
    });
  }

  it('find that the first release breaks each of these rules', async function () {
    if (!(await findCommit(RELEASED))) {
      console.log(`      This clone lacks commit ${RELEASED}. Run "git fetch --unshallow" to play against it.`);
      return this.skip();
    }
    await withThread(
      async ({ replay }) => {
        for (const { script, verdict } of CASES) {
          const { violation, story } = await replay(script);
          expect(violation?.message ?? '', story).to.include(verdict);
        }
      },
      { at: RELEASED },
    );
  });
});
