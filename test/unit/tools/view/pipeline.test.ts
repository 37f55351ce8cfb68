import { expect } from 'chai';
import { approvalLines } from '../../../../controller/tools/cli/approve-prompt.ts';
import { historyTable } from '../../../../controller/tools/cli/history.ts';
import { statusTable } from '../../../../controller/tools/cli/status-table.ts';
import { statusTree } from '../../../../controller/tools/cli/status-tree.ts';
import { paint } from '../../../../controller/tools/cli/text.ts';
import { findStoredDiff } from '../../../../controller/tools/view/stored-diff.ts';
import { child, pinned, status } from './fixtures.ts';
import { BUSY, commit, DEV_FAILED, pipelineView, PROD_FAILED } from './pipeline.ts';

const text = (lines) => paint(lines, false).replace(/ +/g, ' ');
const DESCRIBED = {
  ...BUSY,
  revisionInfo: [4, 7].map((id) => ({ ...pinned(commit(id))[0], subject: `Change ${id}\x1b[2J`, author: 'Ada' })),
};

describe('the view of several releases in flight', () => {
  it('judges each step by its own release', () => {
    const { steps } = pipelineView(DEV_FAILED);
    expect(steps.map(({ state, release, onRelease, queued }) => [state, release, onRelease, queued])).to.eql([
      ['Open', 9, 9, []],
      ['Open', 8, 8, []],
      ['Open', 4, 7, [7, 6]],
    ]);
    expect(steps.map(({ startedAt }) => startedAt)).to.eql([undefined, BUSY.earlierReleases[0].startedAt, undefined]);
  });

  it("takes an approval only from the step's own release", () => {
    const approving = (index: number) => {
      const approved = { ...BUSY.earlierReleases[index], actions: [{ action: 'Approve', step: 3 }] };
      return pipelineView({ ...BUSY, earlierReleases: BUSY.earlierReleases.with(index, approved) }).steps[2].approval;
    };
    expect([approving(0), approving(1)]).to.eql(['Needed', 'Given']);
  });

  it('suggests a way on for each release that needs one', () => {
    const commands = (state) => pipelineView(state).suggestions.map(({ command }) => command.slice(12, -10));
    expect(commands(DEV_FAILED)).to.eql([
      'rollback shop --release 9',
      'approve shop --step 3 --release 7',
      'skip shop dev --release 9',
    ]);
    expect(commands(PROD_FAILED)).to.include.members([
      'retry shop --release 6 --attempt 1',
      'approve shop --step 3 --release 7',
    ]);
  });

  it('suggests an earlier release for a step that is Degraded on one that has ended', () => {
    const { suggestions } = pipelineView(BUSY, [child('prod', 'prod', { health: 'Degraded' })]);
    expect(suggestions.at(-1).command).to.equal('rollingsync rollback shop --to 3 --step 3 --release 7 -n argocd');
  });

  it('shows what each step runs, and its queue', () => {
    const view = pipelineView(DESCRIBED);
    const tree = text(statusTree(view, { now: 0, width: Infinity, rowsPerStep: 10 }));
    expect(tree)
      .to.include('4 releases in flight')
      .and.include(String.raw`7 7777777 Approval step 3 Change 7\x1b[2J (Ada)`);
    expect(tree).to.match(/Step 3 .* release 4 · queued 7, 6 env/);
    expect(text(statusTable([view], 0, false))).to.include(' 9,8,4+2 ');
  });

  it('calls a release that no step is on queued, unless it is complete', () => {
    const rowOf = (phase: string, reason: string) => {
      const earlierReleases = BUSY.earlierReleases.map((one) =>
        one.id === 6 ? { ...one, verdict: { phase, reason, message: '' } } : one,
      );
      const tree = statusTree(pipelineView({ ...BUSY, earlierReleases }), { now: 0, width: Infinity, rowsPerStep: 10 });
      return /6 6666666 (\w+)/.exec(text(tree))[1];
    };
    expect([rowOf('Waiting', 'EarlierStep'), rowOf('Completed', 'Completed')]).to.eql(['Queued', 'Completed']);
  });

  it('says why a release has halted, unless the top of the status has', () => {
    const tree = text(
      statusTree(pipelineView({ ...PROD_FAILED, release: DEV_FAILED.release }), {
        now: 0,
        width: Infinity,
        rowsPerStep: 10,
      }),
    );
    expect(tree.match(/\w+ for \d\./g)).to.eql(['SyncFailed for 6.', 'Degraded for 9.']);
  });

  it('has a history in order, with the passes and the releases to return to', () => {
    const history = text(historyTable(pipelineView(), 0, Infinity));
    expect(history.match(/^\d/gm).join('')).to.equal('98765432');
    expect(history).to.match(/^6 .* 1-2 - -\n Queued for step 3\.$/m);
    expect(history).to.match(/^4 .* 1-3 --to 4 -\n Runs in step 3\.$/m);
    expect(history).to.match(/^2 2222222 .* 1-3 --to 2 -$/m);
  });

  it('waits for the diff of an offer, and not for that of a release that was never offered', async () => {
    const view = pipelineView();
    const lookups = view.earlierReleases.map((release) =>
      findStoredDiff({ list: async () => [] }, view, release, view.steps[2]),
    );
    expect((await Promise.all(lookups)).map(({ reason }) => reason)).to.eql(['NotOffered', 'Pending', 'NotOffered']);
  });

  it('tells an approver the release, what the step runs, and what is at stake, all as text', () => {
    const earlierReleases = BUSY.earlierReleases.map((release) => ({ ...release, approvalFrom: 3 }));
    const diff = {
      counts: { applications: { total: 1, changed: 1, failed: 0 }, resources: { pruned: 2 } },
      untried: [],
    };
    const [set, control] = [
      { namespace: 'argocd', name: 'shop' },
      { action: 'approve', step: 3, release: 7 },
    ];
    expect(
      text(approvalLines(set, control, status({ ...DESCRIBED, earlierReleases }), diff, Infinity)).split('\n'),
    ).to.eql([
      'argocd/shop step 3: prod',
      'Release 7 7777777',
      String.raw` Change 7\x1b[2J (Ada)`,
      String.raw`The step runs release 4 4444444 Change 4\x1b[2J (Ada)`,
      'Also queued, for --release: 6',
      '1 of 1 Application changed. Resources: 2 pruned',
      'See what changes: rollingsync diff shop --step 3 --release 7 -n argocd',
      'Caution: This release may have the change that was rolled back, unless a commit has reverted or fixed it.',
      '',
    ]);
  });
});
