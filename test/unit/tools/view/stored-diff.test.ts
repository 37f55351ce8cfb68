import { expect } from 'chai';
import { ApiError } from '../../../../controller/kube/api.ts';
import { diffForDialog } from '../../../../controller/tools/dashboard/diff.ts';
import { findStoredDiff } from '../../../../controller/tools/view/stored-diff.ts';

const releaseOf = (id: number) => ({ id, startedAt: `2026-01-0${id}T00:00:00.000Z`, steps: [{ step: 1 }] });
const step = { step: 1, gates: ['approval'], members: 'now' };
const viewOf = (more = {}) => ({
  ...{ name: 'shop', namespace: 'argocd', steps: [step], warnings: [] },
  release: releaseOf(7),
  history: [6, 5, 4, 3, 2].map(releaseOf),
  applications: [{ name: 'prod', step: 1, state: 'Waiting' }],
  ...more,
});
const holding = (spec = {}) => ({
  list: async () => [
    { spec: { release: 7, releaseStartedAt: '2026-01-07T00:00:00Z', members: 'now', ...spec }, diff: { counts: {} } },
  ],
});
const empty = { list: async () => [] };
const refusing = (status: number) => ({ list: () => Promise.reject(new ApiError(status, 'no')) });

describe('the stored diff that a person is shown', () => {
  const finished = { release: { ...releaseOf(7), completedAt: 'then' } };
  const cases = [
    ['is that of the release and its members', holding(), {}, { source: 'Stored' }],
    ['is not that of an earlier release with that number', holding({ releaseStartedAt: '2025-01-07T00:00:00Z' }), {}],
    ['is not that of other members', holding({ members: 'before' }), {}],
    ['is not that of other members while a newcomer waits', holding({ members: 'before' }), finished],
    [
      'is that of the members that a finished step had, with a note',
      holding({ members: 'before' }),
      { ...finished, applications: [] },
      { source: 'Stored', earlierMembers: true },
    ],
    ['needs a role', refusing(403), {}, { reason: 'Forbidden' }],
    ['needs the CRD', refusing(404), {}, { reason: 'NoCRD' }],
    [
      "is not waited for if the controller can't store it",
      empty,
      { warnings: [{ reason: 'DiffNotStored', message: 'why' }] },
      { reason: 'DiffNotStored', message: 'why' },
    ],
  ];
  for (const [title, api, more, expected = { reason: 'Pending' }] of cases) {
    it(title, async () => {
      const view = viewOf(more);
      expect(await findStoredDiff(api, view, view.release, step)).to.include(expected);
    });
  }

  it("says why an earlier release's diff is not kept", async () => {
    const view = viewOf();
    const [recent, old] = await Promise.all([3, 4].map((at) => findStoredDiff(empty, view, view.history[at], step)));
    expect(recent.message).to.match(/release 3 for step 1 is not kept. None had been stored/);
    expect(old.message).to.match(/release 2 for step 1 is not kept. Only those of the last 5 releases/);
  });

  it('in a dialog is never that of a release or of members that came after the dialog opened', async () => {
    const opened = { step: '1', startedAt: releaseOf(7).startedAt, members: 'now' };
    const ask = (more) => diffForDialog(holding(), { view: () => viewOf() }, { ...opened, ...more });
    expect(await ask({})).to.include({ source: 'Stored' });
    expect(await ask({ startedAt: releaseOf(6).startedAt })).to.include({ reason: 'Replaced' });
    expect(await ask({ members: 'before' })).to.include({ reason: 'Replaced' });
  });
});
