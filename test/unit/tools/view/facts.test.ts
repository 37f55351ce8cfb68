import { expect } from 'chai';
import { observe } from '../../../../controller/argocd/application/observed.ts';
import { digest } from '../../../../controller/lib/digest.ts';
import { statusTable } from '../../../../controller/tools/cli/status-table.ts';
import { statusTree } from '../../../../controller/tools/cli/status-tree.ts';
import { paint } from '../../../../controller/tools/cli/text.ts';
import { cautionFor } from '../../../../controller/tools/controls/caution.ts';
import { cautionsFor } from '../../../../controller/tools/controls/edit.ts';
import { encodeLedger } from '../../api/inline-lists.ts';
import { child, counts, degraded, NEW, OLD, release, standingsOf, START, viewWith } from './fixtures.ts';

const at = (seconds: number) => new Date(Date.parse(START) + seconds * 1000).toISOString();
const now = Date.parse(at(90));
const tree = (view) => paint(statusTree(view, { now, width: 200, rowsPerStep: 10 }), false);
const table = (view) => paint(statusTable([view], now, false), false);
const { spec, fingerprint } = child('dev', 'dev');
const ledgerOf = (more = {}) =>
  encodeLedger(new Map([['dev', { wantedSpec: fingerprint, seen: { uid: 'dev' }, ...more }]]));
const COMPLETE = {
  ...{ phase: 'Completed', reason: 'Completed', step: undefined, release: release(2, NEW, { completedAt: at(6) }) },
  steps: [counts(1, { passed: 1 }), counts(2, { passed: 1 })],
  standings: standingsOf('dev 1 Passed', 'prod 2 Passed'),
};

/** dev was synced to OLD, and a sync to NEW has ended with these results. */
function afterFailedSync(results: string[], { history = [{ id: 1, revision: OLD, source: spec.source }] } = {}) {
  const resources = results.map((status, index) => ({ kind: 'ConfigMap', name: `map-${index}`, status }));
  return observe({
    metadata: { name: 'dev', namespace: 'argocd', uid: 'dev', labels: { env: 'dev' } },
    spec,
    status: {
      ...{ history, health: { status: 'Healthy' }, sync: { status: 'OutOfSync', revision: NEW, comparedTo: spec } },
      operationState: {
        phase: 'Failed',
        operation: { sync: { revision: NEW } },
        syncResult: { revision: NEW, resources },
      },
    },
  });
}

describe('what an Application runs', () => {
  const shown = (live, more = {}) =>
    viewWith({ standings: standingsOf('dev 1 SyncFailed'), ledger: ledgerOf(), ...more }, [live]);

  it('is the old revision after a sync that applied nothing', () => {
    const view = shown(afterFailedSync(['SyncFailed']));
    expect(view.applications[0]).to.deep.include({ revisions: [OLD], runsRelease: false });
    expect(tree(view)).to.match(/✖ dev +SyncFailed +runs a{7} +OutOfSync, Healthy, last sync failed/);
  });

  it('is both revisions after a sync that applied some resources', () => {
    expect(tree(shown(afterFailedSync(['Synced', 'SyncFailed'])))).to.include('runs aaaaaaa and parts of bbbbbbb');
  });

  it('has the parts of an earlier failed sync too', () => {
    const ledger = ledgerOf({ remains: { partly: `${fingerprint} ${'c'.repeat(40)}` } });
    const live = afterFailedSync(['Synced', 'SyncFailed'], { history: [] });
    expect(tree(shown(live, { ledger }))).to.include('parts of ccccccc, bbbbbbb');
  });

  it("is what the controller recorded, where Argo CD's history lacks it", () => {
    const live = afterFailedSync(['SyncFailed'], { history: [] });
    const ledger = ledgerOf({ remains: { whole: `${fingerprint} ${OLD}` } });
    expect(shown(live, { ledger }).applications[0].revisions).to.deep.equal([OLD]);
  });

  it('is the old revision while a new spec waits for its sync', () => {
    const history = [{ id: 1, revision: OLD, source: { ...spec.source, path: 'earlier' } }];
    expect(shown(afterFailedSync([], { history })).applications[0].revisions).to.deep.equal([OLD]);
  });

  it('is the release only with its spec too', () => {
    const live = child('dev', 'dev', { revision: NEW });
    expect(shown(live).applications[0].runsRelease).to.equal(true);
    expect(shown(live, { ledger: ledgerOf({ wantedSpec: 'other' }) }).applications[0].runsRelease).to.equal(false);
  });
});

describe("a release's commit", () => {
  const described = (info) => {
    const { repoURL } = release(2, NEW).sources[0];
    const revisionInfo = [
      { repoURL, revision: NEW, ...info },
      { repoURL, revision: OLD, subject: 'Earlier' },
    ];
    return viewWith({ revisionInfo, history: [release(1, OLD, { outcome: 'Completed' })] });
  };

  it('is shown with its subject, author and link, also in the history', () => {
    const view = described({ subject: 'Raise limits', author: 'Release bot', link: 'https://git.example.com/c/b' });
    expect(tree(view)).to.match(
      /^Release 2 .*\n {2}Raise limits \(Release bot\)\n {2}https:\/\/git.example.com\/c\/b\n/m,
    );
    expect(view.history[0].sources[0]).to.include({ revision: OLD, subject: 'Earlier' });
  });

  it('stays text, and has no link but to the web', () => {
    const view = described({ subject: '\x1b[2Jx', link: 'javascript:alert(1)//https://a' });
    expect(tree(view)).to.include('\\x1b[2Jx').and.not.include('\x1b');
    expect(view.release.sources[0].link).to.equal(undefined);
  });
});

describe('a set whose phase alone would mislead', () => {
  it('shows an Application that turned Degraded after the release was complete', () => {
    const view = viewWith(COMPLETE, [child('dev', 'dev'), child('prod', 'prod', { health: 'Degraded' })]);
    expect(view.applications[1]).to.deep.include({
      state: 'Passed',
      problem: { reason: 'Degraded', message: degraded('prod') },
    });
    expect(tree(view)).to.match(
      /! Completed .*, 1 unhealthy\n[^]*Unhealthy now: prod is Degraded[^]*! Step 2 .*\n.*✖ prod +Passed/,
    );
    expect(table(viewWith({ ...COMPLETE, unhealthy: 1 }))).to.match(/Completed .* Unhealthy\n/);
  });

  it('says why it is Degraded, if the controller has read that', () => {
    const children = ['dev', 'prod'].map((name) => child(name, name, { health: 'Degraded' }));
    const view = viewWith({ ...COMPLETE, degraded: [{ name: 'dev', cause: 'Job shop/a: Failed' }] }, children);
    expect(tree(view)).to.include('Unhealthy now: dev, prod. dev is Degraded: Job shop/a: Failed.\n');
    expect(view.applications[1].problem.message).to.equal(degraded('prod'));
  });

  it('says who paused a complete release, and why', () => {
    const view = viewWith({ ...COMPLETE, paused: true, pause: { by: 'on-call', reason: 'freeze' } });
    expect(tree(view)).to.include('Paused by on-call (freeze)');
    expect(table(view)).to.match(/Completed .* Paused\n/);
  });

  it('shows a Degraded Application whose rollback waits for a resume', () => {
    const blockers = [{ name: 'dev', step: 1, reason: 'Paused' }];
    const status = {
      phase: 'Waiting',
      reason: 'Paused',
      paused: true,
      blockers,
      standings: standingsOf('dev 1 Paused'),
    };
    expect(tree(viewWith(status, [child('dev', 'dev', { health: 'Degraded' })]))).to.include(
      'Unhealthy now: dev is Degraded.',
    );
  });

  for (const reason of ['MisspeltPolicyStep', 'MisspeltPolicyAnnotation']) {
    it(`has ${reason} above the steps, and in the table`, () => {
      const view = viewWith({ ...COMPLETE, warnings: [{ reason, message: 'No gate is in force.' }] });
      expect(tree(view)).to.match(/Warning: No gate is in force\.[^]*Step 1/);
      expect(table(view)).to.include(reason);
    });
  }

  it('names every Application of a held deletion, and no other', () => {
    const marked = (name, mark) => child(name, 'dev', { annotations: { 'rollingsync.dev/deletion': mark } });
    const children = [marked('a', 'held'), marked('b', 'held'), marked('c', 'a-token'), child('d', 'dev')];
    const view = viewWith(
      { ...COMPLETE, steps: [], standings: standingsOf(), heldDeletion: { token: 't', count: 2 } },
      children,
    );
    expect(view.heldDeletion.applications).to.deep.equal(['a', 'b']);
    expect(view.applications.slice(2).map(({ reason }) => reason)).to.deep.equal([
      'NoLongerGenerated',
      'NoLongerGenerated',
    ]);
    expect(tree(view)).to.include('! Completed').and.not.include('0/0 passed');
  });
});

describe('the steps', () => {
  it('ask again for an approval that a new member has voided', () => {
    const actions = [{ action: 'Approve', step: 2, members: digest(['prod']) }];
    const approved = { steps: [counts(1), counts(2, { gates: ['approval'] })], release: release(2, NEW, { actions }) };
    const [before, after] = [['prod 2 Syncing'], ['prod 2 Approval', 'new 2 Approval']].map((lines) =>
      viewWith({ ...approved, standings: standingsOf(...lines) }),
    );
    expect([before.steps[1].approval, before.release.approvedSteps]).to.deep.equal(['Given', [2]]);
    expect([after.steps[1].approval, after.release.approvedSteps]).to.deep.equal(['Void', []]);
  });

  it('keep their times when a complete release is rolled back later', () => {
    const steps = [
      { step: 1, startedAt: START, finishedAt: at(2) },
      { step: 2, startedAt: at(2), finishedAt: at(6) },
    ];
    const rolledBack = release(2, NEW, { steps, actions: [{ action: 'Rollback', at: at(60) }] });
    const view = viewWith({ phase: 'Halted', reason: 'RolledBack', step: undefined, release: rolledBack });
    expect(view.release).to.include({ outcome: 'RolledBack', completedAt: at(6), stoppedAt: at(60) });
    expect(tree(view)).to.include('took 6s · stopped 30s ago');
  });

  it('stop counting at an abort, also once a rollback has reopened them', () => {
    const actions = [
      { action: 'Abort', at: at(9) },
      { action: 'Rollback', at: at(60) },
    ];
    const view = viewWith({
      reason: 'RollingBack',
      release: release(2, NEW, { steps: [{ step: 1, startedAt: START }], actions }),
    });
    expect(tree(view)).to.match(/Step 1 .* 0\/1 +9s /);
  });
});

describe('a control that lets a change through', () => {
  const caution = (control, ...lines) =>
    cautionFor(
      control,
      lines
        .map((line) => line.split(' '))
        .map(([name, step, reason]) => ({ name, step: Number(step), reason, cluster: `${name}-cluster` })),
    );

  it('says that the change has failed, or is untried', () => {
    expect(caution({ action: 'skip', application: 'dev' }, 'dev 1 Degraded', 'prod 2 EarlierStep')).to.include(
      'has failed on dev, and this lets it go on to prod',
    );
    expect(
      caution({ action: 'hold', cluster: 'dev-cluster' }, 'dev 1 ComparisonFailed', 'prod 2 EarlierStep'),
    ).to.include('goes on untried to prod');
    expect(caution({ action: 'promote', step: 2 }, 'dev 1 Syncing', 'prod 2 EarlierStep')).to.include(
      'dev in an earlier step has not passed',
    );
  });

  it('does not promise that the release goes on while another Application has failed too', () => {
    const standings = ['dev 1 Degraded', 'lab 1 Degraded', 'prod 2 EarlierStep'];
    expect(caution({ action: 'skip', application: 'dev' }, ...standings)).to.include('this may let it go on to prod');
  });

  it("says so for a hold on a cluster, by the cluster's name or server", () => {
    const status = {
      release: release(2, NEW),
      steps: [{ step: 1 }, { step: 2 }],
      history: [],
      blockers: [],
      standings: standingsOf('dev 1 Degraded', 'prod 2 EarlierStep'),
    };
    const destinations = new Map([['dev', { cluster: 'https://lab.example.com', clusterName: 'lab' }]]);
    for (const cluster of ['lab', 'https://lab.example.com']) {
      expect(cautionsFor([{ action: 'hold', cluster }], status as never, destinations)).to.deep.equal([
        'The release has failed on dev, and this lets it go on to prod.',
      ]);
    }
  });

  it('says nothing if others try the change, or nobody is left to get it', () => {
    expect(
      caution({ action: 'hold', application: 'a' }, 'a 1 ComparisonFailed', 'b 1 Passed', 'prod 2 EarlierStep'),
    ).to.equal(undefined);
    expect(caution({ action: 'skip', application: 'prod' }, 'dev 1 Passed', 'prod 2 Degraded')).to.equal(undefined);
  });

  it('is never the first suggestion for a Degraded Application', () => {
    const blockers = [{ name: 'dev', step: 1, reason: 'Degraded' }];
    const view = viewWith({
      phase: 'Halted',
      reason: 'Degraded',
      blockers,
      standings: standingsOf('prod 2 EarlierStep'),
    });
    expect(view.suggestions.map(({ control, caution: text }) => [control.action, Boolean(text)])).to.deep.equal([
      ['retry', false],
      ['skip', true],
    ]);
  });
});

describe('an Application that cannot be compared', () => {
  const server = 'https://127.0.0.1:1';
  const cause = `failed to get server version: Get "${server}/version?timeout=32s": dial tcp 127.0.0.1:1: connect: connection refused`;
  /** As Argo CD 3.4 words it for a closed port. It calls the Application Healthy meanwhile. */
  const offline = `Failed to load live state: failed to get cluster info for "${server}": error synchronizing cache state : failed to get server version: ${cause}`;
  const viewFor = (message: string) => {
    const live = observe({
      metadata: { name: 'dev', namespace: 'argocd', uid: 'dev', labels: { env: 'dev' } },
      spec: { ...spec, destination: { server } },
      status: {
        health: { status: 'Healthy' },
        sync: { status: 'Unknown' },
        conditions: [{ type: 'ComparisonError', message }],
      },
    });
    const blockers = [{ name: 'dev', step: 1, reason: 'ComparisonFailed' }];
    return viewWith(
      { phase: 'Halted', reason: 'ComparisonFailed', blockers, standings: standingsOf('prod 2 EarlierStep') },
      [live],
    );
  };

  it('is not called Healthy while its cluster is offline, and the way out is a hold on the cluster', () => {
    const view = viewFor(offline);
    expect(view.suggestions.map(({ control }) => control)).to.deep.equal([{ action: 'hold', cluster: server }]);
    expect(view.applications[0].problem.message).to.equal(`dev can't be compared: ${cause}`);
    expect(tree(view)).to.match(/dev +ComparisonFailed .* Unknown, cluster unreachable\n/);
  });

  it('does not blame the cluster for manifests that do not render', () => {
    const view = viewFor('Failed to load target state: failed to generate manifest for source 1 of 1');
    expect(view.suggestions.map(({ control }) => control.action)).to.deep.equal(['skip']);
    expect(tree(view)).to.include('Unknown, Healthy, comparison failed');
  });
});
