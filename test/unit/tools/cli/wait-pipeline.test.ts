import { expect } from 'chai';
import { releaseToAwait } from '../../../../controller/tools/cli/wait-pipeline.ts';
import { sourcesThatMayContain, verdictOn } from '../../../../controller/tools/cli/wait-verdict.ts';
import { pinned } from '../view/fixtures.ts';
import { BUSY, commit, DEV_FAILED, flying, past, pipelineView, PROD_FAILED, stored } from '../view/pipeline.ts';

const from = (first: number) => new Set([2, 3, 4, 5, 6, 7, 8, 9].filter((id) => id >= first).map(commit));
/** How a wait ends for step 1, for step 2, and for all steps. */
const ends = (state, awaited) =>
  [1, 2, undefined].map((step) => verdictOn(pipelineView(state), [], { ...awaited, step }).end ?? 'waits').join(' ');
const at = (id: number) => ({ revision: commit(id), containing: from(id) });

describe('what wait concludes under Pipeline', () => {
  const rolledBack = flying(6, 'Halted', 'RolledBack', undefined, { actions: [{ action: 'Rollback', at: 'then' }] });
  const undone = {
    ...PROD_FAILED,
    steps: BUSY.steps,
    earlierReleases: PROD_FAILED.earlierReleases.with(2, rolledBack),
  };
  const cases = [
    ['a release that has passed nothing', BUSY, at(9), 'waits waits waits'],
    ['a release that waits for the last step', BUSY, at(7), 'done done waits'],
    ['a complete release, while the set goes on', BUSY, at(4), 'done done done'],
    ['a release that is only stored', BUSY, { revision: commit(2) }, 'done done done'],
    ['a skipped release that a newer one contains', BUSY, at(5), 'done done waits'],
    ['a skipped release that none is known to contain', BUSY, { revision: commit(5) }, 'done superseded superseded'],
    ['a commit that no release is at', BUSY, { revision: commit(15), containing: from(8) }, 'done waits waits'],
    ['a commit that no release has', BUSY, { revision: commit(15) }, 'waits waits waits'],
    ['an older release than one that has failed', DEV_FAILED, at(7), 'done done waits'],
    ['a newer release than one that has failed', PROD_FAILED, at(8), 'done waits waits'],
    ['the release that has failed', PROD_FAILED, at(6), 'done done halted'],
    [
      'a commit that only a failed release has',
      DEV_FAILED,
      { revision: commit(15), containing: from(9) },
      'halted halted halted',
    ],
    [
      'a release that a step was rolled back from',
      { ...undone, storedReleases: stored({ 6: 3 }) },
      at(6),
      'done done halted',
    ],
    [
      'a set that is halted as a whole',
      { ...BUSY, phase: 'Halted', reason: 'InvalidPolicy' },
      at(8),
      'done halted halted',
    ],
    ['a release by its number', DEV_FAILED, { release: 5 }, 'done done waits'],
    [
      'a revision that a newer, failed release has too',
      { ...DEV_FAILED, release: { ...DEV_FAILED.release, sources: pinned(commit(8)) } },
      at(8),
      'done waits waits',
    ],
    [
      'a revision that the source has returned to',
      { ...BUSY, release: { ...BUSY.release, sources: pinned(commit(4)) } },
      { revision: commit(4) },
      'waits waits waits',
    ],
    [
      'a commit that changes nothing in a release',
      {
        ...BUSY,
        earlierReleases: BUSY.earlierReleases.with(
          1,
          flying(7, 'Waiting', 'Approval', 3, { unchangedAt: [commit(15)] }),
        ),
      },
      { revision: commit(15) },
      'done done waits',
    ],
  ];
  for (const [title, state, awaited, expected] of cases) {
    it(`for ${title}`, () => expect(ends(state, awaited)).to.equal(expected));
  }

  it('looks up the newest release that has passed, though it is only stored, and the newest that has not failed', () => {
    const state = { ...DEV_FAILED, history: [past(5, 'Superseded')] };
    const asked = (revision) => sourcesThatMayContain(pipelineView(state), { revision }).map((one) => one.revision[0]);
    expect([asked(commit(15)), asked(commit(7))]).to.eql([['4', '8', '9'], []]);
  });

  it('settles on a release only once a change from before the wait could have started one', () => {
    const passed = { ...BUSY, storedReleases: stored({ 9: 1 }) };
    const settled = [
      [BUSY, 9],
      [BUSY, 8],
      [passed, 9],
      [DEV_FAILED, 9],
    ].map(([state, first]) => releaseToAwait(pipelineView(state), first));
    expect(settled).to.eql([undefined, 9, 9, 9]);
  });
});
