/** What the status writer adds to the planner's report: the release's commits, and why an Application is Degraded. */
import { expect } from 'chai';
import { setImmediate as turn } from 'node:timers/promises';
import { payloadOf } from '../../../controller/reconcile/outbound/notice.ts';
import { StateStore } from '../../../controller/reconcile/state/state-store.ts';
import { StatusWriter } from '../../../controller/reconcile/status/status-writer.ts';
import { sourceKey } from '../../../controller/argocd/application/sources.ts';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { pastRelease } from '../../../controller/rollout/release/release.ts';
import { recordingLog } from '../kube/recording-log.ts';
import { child, counts, NEW, OLD, release, SET, START } from '../tools/view/fixtures.ts';

const OWNER = { uid: 'set', controller: true };
const COMMAND = /: argocd app get argocd\/dev --output tree=detailed$/;
const INFO = { subject: 'Raise <!channel> "limits"', author: 'Release bot', link: 'https://git.example.com/c/1' };

/** A status writer over an API server of one object. A test answers its lookups by hand. */
function writing({ stored = undefined, drops = [] } = {}) {
  const run = { status: stored, writes: 0, notices: [], revisions: [], reads: [], now: 0 };
  const lookup = (asked) => (of) => new Promise((answer, fail) => asked.push({ ...of, answer, fail }));
  const ignore = () => undefined;
  const world = {
    ...{
      settings: { onlyManaged: true },
      sets: { get: ignore },
      log: recordingLog(),
      wake: ignore,
      now: () => run.now,
    },
    ...{ events: { record: ignore }, metrics: { observeRelease: ignore } },
    rollouts: { get: () => ({ metadata: { ownerReferences: [OWNER] }, status: run.status }), accept: ignore },
    installation: () => ({}),
    revisionInfo: { get: lookup(run.revisions) },
    diagnoser: { causeOf: lookup(run.reads) },
    outbound: {
      notify: (_to, _in, notice, details) => run.notices.push(details.then((more) => ({ ...notice, ...more }))),
    },
  };
  const replace = async (_, { status }) => {
    run.writes++;
    run.status = JSON.parse(JSON.stringify(status, (key, value) => (drops.includes(key) ? undefined : value)));
    return { metadata: {}, status: run.status };
  };
  const store = new StateStore(world, { replace });
  const writer = new StatusWriter(world, {}, store);
  run.write = async (input = reportOn([]), state = {}) => {
    await turn();
    store.load(SET);
    await writer.writeRollout(SET, OWNER, input, {
      release: release(2, NEW),
      history: [],
      ledger: SortedMap.from(),
      ...state,
    });
    return run.status;
  };
  return run;
}

function reportOn(degraded: string[], sources = [release(2, NEW).sources[0]]) {
  const target = { spec: { project: 'shop', sources }, sourceKeys: sources.map(sourceKey) };
  const members = ['well', ...degraded].map((name) => {
    const live = child(name, 'dev', { health: name === 'well' ? 'Healthy' : 'Degraded' });
    return [name, { name, step: 1, target, live }];
  });
  const blockers = degraded.map((name) => ({
    name,
    step: 1,
    reason: 'Degraded',
    message: `${name} is Degraded. Fix it.`,
  }));
  const verdict = blockers[0]
    ? { phase: 'Halted', reason: 'Degraded', message: `Step 1: ${blockers[0].message}` }
    : { phase: 'Progressing', reason: 'Syncing', message: 'Step 1: well is syncing.' };
  return {
    ...{ verdict, members: SortedMap.from(members), warnings: [], unselected: [], policy: { spec: { notify: [{}] } } },
    progress: { step: 1, steps: [counts(1)], blockers, standings: () => SortedMap.from() },
  };
}

describe("a release's subject, author and link", () => {
  it('hold up no status, and are added when they arrive, also to the first notification', async () => {
    const { write, revisions, notices } = writing();
    expect(await write()).not.to.have.property('revisionInfo');
    expect(revisions[0]).to.include({ project: 'shop', revision: NEW });
    revisions[0].answer(INFO);
    expect((await write()).revisionInfo[0]).to.include({ revision: NEW, ...INFO });
    expect(revisions).to.have.length(1);
    const payload = JSON.parse(payloadOf(await notices[0]));
    expect(payload.revisionInfo).to.include(INFO);
    expect(payload.text).to.include('\nRaise &lt;!channel&gt; "limits" (Release bot) https://git.example.com/c/1\n');
  });

  it('hold up a notification only briefly', async () => {
    const { write, notices } = writing();
    await write();
    expect(await notices[0]).to.include({ event: 'started', revisionInfo: undefined });
  }).timeout(10_000);

  it('are neither asked for nor written again after a restart, and leave with their release', async () => {
    const first = writing();
    await first.write();
    first.revisions[0].answer(INFO);
    const second = writing({ stored: await first.write() });
    await second.write();
    expect(second).to.deep.include({ writes: 0, revisions: [] });

    const history = [pastRelease(release(2, NEW), undefined, 0)];
    expect((await second.write(undefined, { release: release(3, OLD), history })).revisionInfo[0]).to.include(INFO);
    expect(await second.write(undefined, { release: release(3, OLD) })).not.to.have.property('revisionInfo');
    second.revisions[0].answer(undefined);
  });

  it('are asked for the first 5 sources, and a notification has the one that is new', async () => {
    const { write, revisions, notices } = writing();
    const sources = [...'abcdefg'].map((name) => ({
      repoURL: `https://git.example.com/${name}`,
      targetRevision: 'main',
      revision: name,
    }));
    const history = [pastRelease(release(1, OLD, { sources: sources.toSpliced(1, 1) }), undefined, 0)];
    await write(reportOn([], sources), { release: release(2, NEW, { sources }), history });
    expect(revisions.map(({ revision }) => revision).join('')).to.equal('abcde');
    for (const { answer, revision } of revisions) answer({ subject: revision });
    expect((await notices[0]).revisionInfo.subject).to.equal('b');
  });

  it('are written once to a CRD that drops them', async () => {
    const old = writing({ drops: ['revisionInfo'] });
    await old.write();
    old.revisions[0].answer(INFO);
    for (let times = 0; times < 5; times++) await old.write();
    expect(old.writes).to.equal(2);
    expect(old.revisions).to.have.length(1);
  });
});

describe('the cause of a Degraded Application', () => {
  const CAUSE = 'Job shop/migrate: BackoffLimitExceeded';
  const SAID = `Step 1: dev is Degraded: ${CAUSE}. Fix it.`;

  it('replaces the command once it is read, and the notification waits for it', async () => {
    const { write, reads, notices, revisions } = writing();
    expect((await write(reportOn(['dev']))).message).to.match(COMMAND);
    revisions[0].answer(undefined);
    reads[0].answer(CAUSE);
    const { message, blockers, degraded } = await write(reportOn(['dev']));
    expect(message).to.equal(SAID).and.to.include(blockers[0].message);
    expect(degraded).to.eql([{ name: 'dev', cause: CAUSE }]);
    expect(await notices[1]).to.include({ event: 'halted', message: SAID });
    expect(await write()).not.to.have.property('degraded');
  });

  it('is in the notification of an automatic rollback, though no status says that it halted', async () => {
    const { write, reads, notices, revisions } = writing();
    const actions = [{ action: 'Rollback', at: START, by: 'the policy', reason: 'Step 1: dev is Degraded. Fix it.' }];
    const verdict = { phase: 'Progressing', reason: 'RollingBack', message: 'Release 2 is being rolled back.' };
    await write({ ...reportOn(['dev']), verdict }, { release: release(2, NEW, { actions }) });
    revisions[0].answer(undefined);
    reads[0].answer(CAUSE);
    expect(await notices[1]).to.include({ event: 'halted', message: SAID });
  });

  it('is read for 5 Applications, and not again soon, whatever came of it', async () => {
    const run = writing();
    const report = reportOn(['dev', ...'abcdef']);
    await run.write(report);
    run.revisions[0].answer(undefined);
    expect(run.reads.map(({ name }) => name)).to.eql(['dev', 'a', 'b', 'c', 'd']);
    run.reads.forEach(({ answer, fail }, index) => (index % 2 ? answer(undefined) : fail(new Error('down'))));
    const { message, blockers } = await run.write(report);
    expect(message).to.match(COMMAND);
    expect(blockers.at(-1).message).to.include('argocd app get argocd/f ');
    expect([run.reads.length, run.writes]).to.eql([5, 1]);
    run.now += 300_000;
    await run.write(report);
    expect(run.reads).to.have.length(10);
    for (const { answer } of run.reads) answer(undefined);
  });

  it('stands through a restart, without a write', async () => {
    const first = writing();
    await first.write(reportOn(['dev']));
    first.revisions[0].answer(INFO);
    first.reads[0].answer(CAUSE);
    const second = writing({ stored: await first.write(reportOn(['dev'])) });
    await second.write(reportOn(['dev']));
    second.reads[0].answer(CAUSE);
    expect((await second.write(reportOn(['dev']))).message).to.equal(SAID);
    expect(second.writes).to.equal(0);
  });
});
