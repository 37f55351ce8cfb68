/** Scripts with lanes or prerequisites that hold, and that the judges must fail under a controller without the safeguard. */
import { expect } from 'chai';
import { withThread } from '../../simulator/bundle.ts';
import { MUTATIONS } from '../../simulator/mutations.ts';
import { play, type Script } from '../../simulator/play.ts';
import { commit, rest, run, stall, webhook } from './regressions/moves.ts';

/** Lane x has app-a and app-c, and lane y has app-b and app-d. */
const grid = { steps: [{ size: 2 }, { size: 2 }], lanes: 2 };
const row = { steps: [{ size: 2 }], lanes: 2 };
const bRequiresA = { ...row, requires: [[1, 0]] } as Script['setup'];
const breaksX = [{ do: 'commit', lanes: [0], flaw: 'degraded' } as const, webhook, rest];
const changesY = [{ do: 'commit', lanes: [1] } as const, webhook];

/** By safeguard: a script, and part of what the judge says without that safeguard. */
const CASES: Record<string, Script & { verdict: string }> = {
  'pausing-all-lanes': { setup: row, moves: [{ do: 'pause' }, run, commit, webhook], verdict: 'during a pause' },
  'only-its-own-commits': { setup: row, moves: [...breaksX, ...changesY], verdict: 'nothing in the lane has changed' },
  'worst-lane': { setup: row, moves: [...breaksX, ...changesY], verdict: 'lane x is worse off' },
  'approval-after-a-split': {
    setup: { ...grid, lanesOff: true },
    moves: [{ do: 'commit', only: [0, 3], flaw: 'degraded' }, webhook, rest, { do: 'switchLanes' }],
    verdict: 'without an approval, after the split into lanes',
  },
  'moving-only-when-complete': {
    setup: grid,
    moves: [...breaksX, { do: 'relabel', app: 2, to: 1 }],
    verdict: 'app-c leaves lane x, whose release 2 has not completed',
  },
  'newest-revision-after-a-move': {
    setup: row,
    moves: [...changesY, rest, { do: 'commit', only: [1] }, { do: 'switchLanes' }],
    verdict: 'app-b goes back from c001 to c000',
  },
  'waking-a-lane': {
    setup: row,
    moves: [{ do: 'pause', lane: 0 }, run, commit, webhook, rest, { do: 'resume', lane: 0 }],
    verdict: 'as Paused, which is no true cause',
  },
  'healthy-prerequisites': {
    setup: bRequiresA,
    moves: [stall('start', 0), { do: 'restartPods' }, ...changesY, run],
    verdict: 'though app-a is Progressing',
  },
  'revision-of-a-prerequisite': {
    setup: bRequiresA,
    moves: [commit, { do: 'refresh', app: 1 }],
    verdict: 'though app-a lacks an earlier change',
  },
  'spec-of-a-prerequisite': {
    setup: bRequiresA,
    moves: [{ do: 'pause', lane: 0 }, run, { do: 'template' }],
    verdict: 'though app-a lacks an earlier change',
  },
  'ignoring-a-newer-spec': {
    setup: bRequiresA,
    moves: [
      { do: 'pause', lane: 0 },
      { do: 'pause', lane: 1 },
      ...changesY,
      rest,
      { do: 'element' },
      rest,
      { do: 'resume', lane: 1 },
    ],
    verdict: 'app-b as Prerequisite, which is no true cause',
  },
  'chains-of-prerequisites': {
    setup: {
      steps: [{ size: 3 }],
      lanes: 3,
      requires: [
        [1, 0],
        [2, 1],
      ],
    },
    moves: [{ do: 'sicken' }, run, { do: 'commit', only: [2] }, webhook],
    verdict: 'app-c is synced, though app-a has failed',
  },
  'waking-a-dependant': {
    setup: { ...row, requires: [[0, 'platform']], plainPlatform: true },
    moves: [],
    verdict: 'which is no true cause',
  },
  'dependants-go-first': { setup: bRequiresA, moves: [{ do: 'leave' }], verdict: 'app-a is deleted before app-b' },
};

describe("the simulator's judges of lanes and prerequisites", function () {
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
