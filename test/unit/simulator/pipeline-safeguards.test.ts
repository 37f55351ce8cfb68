/** Scripts with several releases that hold, and that the judges must fail under a controller without the safeguard. */
import { expect } from 'chai';
import { withThread } from '../../simulator/bundle.ts';
import { MUTATIONS } from '../../simulator/mutations.ts';
import { play, type Script } from '../../simulator/play.ts';
import { commit, rest, run, webhook } from './regressions/moves.ts';

const free = { size: 1 };
const gated = { steps: [free, { size: 1, approval: true }], pipeline: true };
const released = [commit, webhook, run];
const twoCompleted = [commit, webhook, rest, commit, webhook, rest];

/** By safeguard: a script, and part of what the judge says without that safeguard. */
const CASES: Record<string, Script & { verdict: string }> = {
  'queuing-only-what-passed': {
    setup: gated,
    moves: [{ do: 'commit', flaw: 'degraded' }, webhook],
    verdict: 'app-a never ran release 2 soundly',
  },
  waves: {
    setup: { steps: [{ size: 2, waves: true }, free] },
    moves: [commit, webhook],
    verdict: 'app-a has not passed',
  },
  'withdrawing-a-pass': {
    setup: gated,
    moves: [...released, { do: 'sicken' }, run, ...released, { do: 'approve', step: 2, which: 1 }],
    verdict: 'app-a turned Degraded on release 2',
  },
  'stored-specs': {
    setup: gated,
    moves: [...released, { do: 'template' }, run, { do: 'approve', step: 2, which: 1 }],
    verdict: 'which release 2 does not have',
  },
  'approval-for-one-release': {
    setup: gated,
    moves: [...released, ...released, { do: 'approve', step: 2, which: 1 }],
    verdict: 'nobody has approved release',
  },
  'approved-release-first': {
    setup: gated,
    moves: [...released, ...released, { do: 'approve', step: 2, which: 1 }],
    verdict: 'does not take release 2',
  },
  'finishing-a-release': {
    setup: { steps: [free, { size: 1, soak: true }], pipeline: true },
    moves: [commit, webhook, { do: 'run', until: 'applied', app: 1 }, ...released],
    verdict: 'step 2 gives up release 2',
  },
  'deleting-in-turn': { setup: gated, moves: [{ do: 'leave', app: 1 }], verdict: 'app-b is deleted, though nobody' },
  'approval-after-a-rollback': {
    setup: { steps: [free, free] },
    moves: [...twoCompleted, { do: 'rollbackTo', back: 1 }, rest, ...released],
    verdict: 'without an approval',
  },
  'returning-last-step-first': {
    setup: { steps: [free, free] },
    moves: [...twoCompleted, { do: 'rollbackTo', back: 1 }],
    verdict: 'app-a returns before app-b',
  },
  'returning-to-the-named-release': {
    setup: { steps: [free, free] },
    moves: [...twoCompleted, { do: 'rollbackTo', back: 1 }],
    verdict: 'which release 1 did not have',
  },
  'storing-snapshots': { setup: gated, moves: [], verdict: 'does not exist in full' },
};

describe("the simulator's judges of several releases", function () {
  this.timeout(30 * 60_000);

  for (const [safeguard, { verdict, ...script }] of Object.entries(CASES)) {
    it(`fail a controller without ${safeguard}`, async () => {
      const { guarantees, clock } = await play(script);
      expect(guarantees.violation, clock.story()).to.equal(undefined);
      const { violation, story } = await withThread(({ replay }) => replay(script), { mutation: MUTATIONS[safeguard] });
      expect(violation?.message ?? '', story).to.include(verdict);
    });
  }
});
