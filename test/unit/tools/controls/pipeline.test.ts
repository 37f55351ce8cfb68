import { expect } from 'chai';
import { requestId } from '../../../../controller/rollout/release/requests.ts';
import { answerIn } from '../../../../controller/tools/controls/answer.ts';
import { applyControls, previewControls } from '../../../../controller/tools/controls/apply.ts';
import { Refusal } from '../../../../controller/tools/controls/control.ts';
import { cautionsFor, editFor } from '../../../../controller/tools/controls/edit.ts';
import { counts, SET, standingsOf, status } from '../view/fixtures.ts';
import { BUSY, commit, DEV_FAILED, flying, past, PROD_FAILED, stored } from '../view/pipeline.ts';

const edit = (control, state = BUSY, spec = {}) => editFor(control, { spec, status: status(state), now: 0 });
const STOPPED = {
  ...PROD_FAILED,
  earlierReleases: PROD_FAILED.earlierReleases.with(
    2,
    flying(6, 'Halted', 'Aborted', undefined, { actions: [{ action: 'Abort' }] }),
  ),
};
const BOTH_FAILED = { ...PROD_FAILED, release: DEV_FAILED.release };
const TWO_WAIT = {
  ...BUSY,
  steps: BUSY.steps.with(1, counts(2, { gates: ['approval'] })),
  standings: standingsOf('dev 1 Syncing', 'qa 2 Approval', 'prod 3 Approval'),
};
const NONE_WAITS = {
  ...PROD_FAILED,
  earlierReleases: PROD_FAILED.earlierReleases.with(2, flying(6, 'Progressing', 'Syncing', 3)),
};

describe('a control, with several releases in flight', () => {
  const choices = [
    ['the offer of the step that waits', { action: 'approve' }, BUSY, { release: 7, step: 3 }],
    ['that offer while a newer release has failed', { action: 'approve' }, DEV_FAILED, { release: 7, step: 3 }],
    ['the step that a named release waits for', { action: 'approve', release: 6 }, BUSY, { release: 6, step: 3 }],
    ['the release at a revision', { action: 'approve', step: 3, revisions: [commit(6)] }, BUSY, { release: 6 }],
    ['the newest in the queue of a failed step', { action: 'approve' }, PROD_FAILED, { release: 7, step: 3 }],
    [
      'the next release after an abort, at a step without a gate',
      { action: 'approve' },
      {
        ...STOPPED,
        steps: STOPPED.steps.with(2, counts(3)),
        earlierReleases: STOPPED.earlierReleases.map((one) => ({ ...one, approvalFrom: 3 })),
      },
      { release: 7, step: 3 },
    ],
    ["the release of the Application's step", { action: 'skip', application: 'qa' }, BUSY, { release: 8 }],
    ['the release that has failed', { action: 'retry' }, PROD_FAILED, { release: 6 }],
    ['the release that is stopped', { action: 'redeploy' }, STOPPED, { release: 6, attempt: 2 }],
    ['the newest', { action: 'promote', step: 3, reason: 'fix' }, BUSY, { release: 9 }],
    [
      'an older one by its revision',
      { action: 'promote', step: 3, reason: 'fix', revisions: [commit(8)] },
      BUSY,
      { release: 8 },
    ],
    ['the release that it names', { action: 'abort', release: 8 }, BUSY, { release: 8 }],
    ["the first step's release", { action: 'rollback', to: 3 }, BUSY, { release: 9, step: 1, to: 3 }],
    ["the named step's release", { action: 'rollback', to: 2, step: 3 }, BUSY, { release: 7, step: 3, to: 2 }],
  ];
  for (const [title, control, state, request] of choices) {
    it(`${control.action} takes ${title}`, () => expect(edit(control, state).change.requests[0]).to.include(request));
  }

  const refusals = [
    [{ action: 'approve' }, TWO_WAIT, 'step 2 for release 8, step 3 for release 7. Name one with --step'],
    [{ action: 'approve' }, NONE_WAITS, 'no step waits for approval'],
    [{ action: 'approve', step: 4 }, BUSY, 'there is no step 4'],
    [{ action: 'approve', release: 5 }, BUSY, 'in flight are 9, 8, 7, 6, and 5 is not among them'],
    [{ action: 'approve', revisions: [commit(5)] }, BUSY, 'no release in flight is at 5555555'],
    [
      { action: 'abort' },
      BUSY,
      '9 (9999999, step 1, Syncing), 8 (8888888, step 2, Soaking), 7 (7777777, no step runs it)',
    ],
    [{ action: 'rollback' }, BUSY, 'use "rollback --to"'],
    [{ action: 'retry' }, BOTH_FAILED, '--release: 9 (9999999, step 1, Degraded), 6 (6666666, step 3, SyncFailed)'],
    [{ action: 'retry', release: 8 }, PROD_FAILED, 'nothing has failed. Soaking for 8.'],
    [{ action: 'rollback', to: 6 }, BUSY, 'step 3 has never passed release 6. Possible: 4, 3, 2'],
    [{ action: 'rollback', to: 3, step: 3, release: 9 }, BUSY, 'step 3 would leave release 7, not 9'],
    [{ action: 'rollback', step: 3, release: 7 }, BUSY, 'only with a release to return to'],
    [{ action: 'abort', to: 3 }, BUSY, 'only a rollback returns'],
  ];
  for (const [control, state, message] of refusals) {
    it(`is refused with "${message}"`, () => expect(() => edit(control, state)).to.throw(Refusal, message));
  }

  it('keeps the requests for other releases in flight, each by its own attempt', () => {
    const kept = [
      { action: 'Approve', step: 3, release: 8, attempt: 1 },
      { action: 'Redeploy', release: 6, attempt: 2 },
    ];
    const spent = [
      { action: 'Approve', step: 3, release: 4 },
      { action: 'Abort', release: 6, attempt: 1 },
      { action: 'Approve', step: 3, release: 7 },
    ];
    const { requests } = edit({ action: 'approve' }, STOPPED, { requests: [...spent, ...kept] }).change;
    expect(requests.slice(0, -1)).to.eql(kept);
  });

  it('says what returns to what, and that an approval follows', () => {
    expect(edit({ action: 'rollback', to: 4, step: 2 }).summary).to.equal(
      'rollback to release 4 (4444444) begun: step 3 runs it already, step 2 returns from release 8. Release 8 is stopped, and the next needs an approval to enter step 2',
    );
    expect(edit({ action: 'rollback', release: 6 }, PROD_FAILED).summary).to.match(
      /6 begun, in step 3\. .*needs an approval/,
    );
  });

  it('has a caution by its own release, whatever the other steps are on', () => {
    const cautions = (control, state) => cautionsFor([control], status(state));
    expect(cautions({ action: 'promote', step: 3, release: 7 }, DEV_FAILED)).to.eql([]);
    expect(cautions({ action: 'promote', step: 3, release: 9 }, DEV_FAILED).join()).to.include('has failed on dev');
    const settled = { ...DEV_FAILED, standings: standingsOf('dev 1 Degraded', 'qa 2 Passed', 'prod 3 Passed') };
    expect(cautions({ action: 'skip', application: 'dev', release: 9 }, settled).join()).to.include(
      'go on to qa, prod',
    );
    const history = [past(3, 'RolledBack', { actions: [{ action: 'Rollback', at: 'then' }] })];
    expect(cautions({ action: 'rollback', to: 3 }, { ...BUSY, history }).join()).to.include('3 was itself rolled back');
  });
});

describe('an approval of an earlier release', () => {
  const ref = { namespace: 'argocd', name: 'shop' };
  const metadata = { uid: 'rollout', generation: 1 };
  const cluster = (state) => ({
    get: async ({ resource }) => (resource.kind === SET.kind ? SET : { metadata, status: status(state) }),
    patch: async (_ref, { spec }) => ({ metadata, spec }),
  });

  it('is of the release that was shown, though the step is offered a newer one by then', async () => {
    const { controls, seen } = await previewControls(cluster(BUSY), ref, [{ action: 'approve' }]);
    const later = {
      ...BUSY,
      release: flying(10, 'Progressing', 'Syncing', 1),
      stages: BUSY.stages.with(2, { step: 3, release: 8, runs: 4 }),
      storedReleases: stored({ 7: 2, 8: 2 }),
    };
    const { requests } = await applyControls(cluster(later), ref, controls, { seen });
    expect(requests[0]).to.include({ release: 7, step: 3 });
  });

  it('is answered from that release', async () => {
    const applied = await applyControls(cluster(DEV_FAILED), ref, [{ action: 'approve' }], {});
    const id = requestId(applied.requests[0]);
    const answer = (seventh) =>
      answerIn(
        { metadata, status: status({ ...DEV_FAILED, earlierReleases: [BUSY.earlierReleases[0], ...seventh] }) },
        applied,
      );
    const syncing = (more) => [flying(7, 'Progressing', 'Syncing', 3, more)];
    expect(answer(syncing({ actions: [{ action: 'Approve', id }] }))).to.nested.include({
      outcome: 'Taken',
      'verdict.message': 'Syncing for 7.',
    });
    expect(answer(syncing({})).outcome).to.equal('Pending');
    expect(answer(syncing({ voidRequests: [id] })).outcome).to.equal('Void');
    expect(answer([]).message).to.include('release 7 is no longer in flight');
  });
});
