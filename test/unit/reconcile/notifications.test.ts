/** What is sent for the difference between two stored statuses. */
import { expect } from 'chai';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { Notifier } from '../../../controller/reconcile/outbound/notifier.ts';
import { payloadOf } from '../../../controller/reconcile/outbound/notice.ts';
import { notify } from '../../../controller/reconcile/status/notifications.ts';
import { pastRelease } from '../../../controller/rollout/release/release.ts';
import { recordingLog } from '../kube/recording-log.ts';
import { child, counts, NEW, OLD, release, SET, START, status, viewWith } from '../tools/view/fixtures.ts';

const ARGOCD = 'https://example.com/cd';
const STEPS = { dev: 1, 'prod-a': 2, 'prod-b': 2 };
const steps = [counts(1), counts(2, { gates: ['approval'] })];
const MOVING = { phase: 'Progressing', reason: 'Syncing', message: 'It syncs.', step: 1 };
const WAITING = { phase: 'Waiting', reason: 'Approval', message: 'It waits.', step: 2 };

const act = (action, more = {}) => ({ action, at: START, id: JSON.stringify([action, more]), by: 'ann', ...more });
const on = (actions = [], more = {}) => status({ ...MOVING, steps, release: release(2, NEW, { actions }), ...more });
const page = (name) => `${ARGOCD}/applications/argocd/${name}?extension=rollingsync`;

function sent(
  before,
  after,
  {
    lane = undefined,
    notes = [],
    namesAreChecked = false,
    live = Object.keys(STEPS),
    argocd = { webAddress: ARGOCD },
  } = {},
) {
  const payloads = [];
  const world = {
    ...{ lane: lane && { name: lane }, now: () => 0, installation: () => argocd },
    outbound: { notify: (_to, _in, notice) => payloads.push(JSON.parse(payloadOf(notice))) },
  };
  const input = {
    ...{ policy: { spec: { notify: [{}] } }, observedSpec: { notes }, namesAreChecked },
    members: SortedMap.byName(Object.entries(STEPS).map(([name, step]) => ({ name, step }))),
    children: () => SortedMap.byName(live.map((name) => child(name, name))),
  };
  notify(world, SET, input, before, after, async () => ({}));
  return payloads;
}
const eventsOf = (payloads) => payloads.map(({ event }) => event);

describe('a request for approval', () => {
  it('has the command that the status suggests, and a link to its step', () => {
    const [notice] = sent(on(), on([], WAITING));
    expect(notice.command).to.equal(viewWith(on([], WAITING)).suggestions[0].command);
    expect(notice.text.split('\n')).to.eql([
      'argocd/shop: release 2 needs approval (step 2, revision bbbbbbb)',
      'It waits.',
      'To approve: rollingsync approve shop --step 2 --release 2 -n argocd',
      page('prod-a'),
    ]);
  });

  it('names the lane, and in a pipeline the release that waits', () => {
    const pipeline = (verdict) =>
      on([], { release: release(2, NEW, { verdict: MOVING }), earlierReleases: [release(1, OLD, { verdict })] });
    const notices = sent(pipeline(MOVING), pipeline(WAITING), { lane: 'web/' });
    expect(notices.map(({ command }) => command)).to.eql([
      'rollingsync approve shop --lane web/ --step 2 --release 1 -n argocd',
    ]);
  });
});

describe("a notification's link", () => {
  const link = (more, options = {}) => sent(on(), on([], { ...WAITING, ...more }), options)[0].link;

  it('leads to what the step waits for, but only to an Application that exists', () => {
    const blockers = [{ name: 'prod-b', step: 2, reason: 'Approval' }];
    expect(link({ blockers })).to.equal(page('prod-b'));
    expect(link({ blockers }, { live: ['dev', 'prod-a'] })).to.equal(page('prod-a'));
    expect(link({ blockers }, { live: ['dev'] })).to.equal(page('dev'));
    expect(link({ blockers }, { live: [] })).to.equal(undefined);
  });

  it("is left out if Argo CD's address is not known", () => {
    const [notice] = sent(on(), on([], WAITING), { argocd: {} });
    expect(notice).not.to.have.property('link');
    expect(notice.text).to.match(/-n argocd$/);
  });
});

describe('a control', () => {
  it('is sent with who and why, and once for all Applications of a command', () => {
    const actions = [
      ...['prod-b', 'prod-a'].map((application) => act('Skip', { application, reason: 'down' })),
      act('Promote', { step: 2, reason: 'hotfix', verified: true }),
      act('Approve', { step: 2 }),
    ];
    const [skipped, promoted, ...rest] = sent(on(), on(actions));
    expect(skipped).to.deep.include({ event: 'skipped', by: 'ann', reason: 'down', step: 2, link: page('prod-b') });
    expect(skipped.applications).to.eql(['prod-b', 'prod-a']);
    expect(skipped.message).to.equal('prod-b, prod-a were skipped in release 2 by ann (unverified): "down".');
    expect([skipped.verified, promoted.verified]).to.eql([false, true]);
    expect(promoted).to.include({ event: 'promoted', step: 2, reason: 'hotfix' });
    expect(promoted.message).to.equal('Release 2 was promoted to step 2 by ann (verified): "hotfix".');
    expect(rest).to.eql([]);
  });

  it('is not sent again, even if it is withdrawn, ends with its release, or its object is made anew', () => {
    const promotion = act('Promote', { step: 2 });
    const before = on([promotion]);
    const history = [pastRelease(before.release, undefined, 0)];
    const next = on([], { release: release(3, OLD), history });
    expect(sent(before, on([{ ...promotion, withdrawn: true }]))).to.eql([]);
    expect(eventsOf(sent(before, next))).to.eql(['started']);
    expect(sent(next, next)).to.eql([]);
    expect(eventsOf(sent(undefined, { ...before, paused: true }))).to.eql(['started']);
  });

  it('is sent though a newer release has replaced the aborted one at once', () => {
    const history = [pastRelease(on([act('Abort')]).release, undefined, 0)];
    const notices = sent(on(), on([], { release: release(3, OLD), history }));
    expect(notices.map(({ event, release }) => `${event} ${release}`)).to.eql(['aborted 2', 'started 3']);
  });

  it('is about its own release in a pipeline', () => {
    const pipeline = (actions) => on([], { earlierReleases: [release(1, OLD, { actions, verdict: WAITING })] });
    const [notice, ...rest] = sent(pipeline([]), pipeline([act('Abort')]));
    expect(notice).to.include({ event: 'aborted', release: 1, revision: 'aaaaaaa', step: 2 });
    expect(rest).to.eql([]);
  });

  it('mentions nobody and links to nothing, also where a halt quotes it', () => {
    const [by, reason] = ['@here', '<!channel> [see](https://a.example)\nTo approve: $& x'];
    const message = `Release 2 was aborted by ${by} (${reason}). See https://docs.example.`;
    const notices = sent(on(), on([act('Abort', { by, reason })], { phase: 'Halted', reason: 'Aborted', message }));
    expect(eventsOf(notices)).to.eql(['aborted', 'halted']);
    for (const { text } of notices) {
      expect(text.split('\n')).to.have.length(3);
      expect(text.replaceAll('\u200b', '|'))
        .to.include('by @|here')
        .and.include('&lt;!channel&gt; [see]|(https:|//a.|example) To approve: $&amp; x');
    }
    expect(notices[0]).to.include({ by, reason });
    expect(notices[1].message).to.equal(message);
    expect(notices[1].text).to.include('See https://docs.example.');
  });

  it('goes only to a receiver that lists its event', async () => {
    const calls = [];
    const call = async ({ url, body }) => (calls.push(`${url} ${JSON.parse(body).event}`), { status: 200 });
    const notifier = new Notifier({ call }, recordingLog());
    for (const event of ['halted', 'promoted', 'skipped', 'aborted', 'paused', 'resumed'])
      notifier.send([{ url: 'default' }, { url: 'listing', events: ['paused'] }], 'argocd', { event, message: '' });
    await notifier.close();
    expect(calls).to.have.members(['default halted', 'listing paused']);
  });
});

describe('a pause', () => {
  const note = (action) => ({ notes: [{ action, generation: 2, by: 'ann', reason: 'freeze' }] });
  const paused = on([act('Pause')], { paused: true });

  it('is sent when it begins and when it ends, even without a note', () => {
    const [notice, ...rest] = sent(on(), paused, note('Pause'));
    expect(notice).to.include({ event: 'paused', release: 2, by: 'ann', reason: 'freeze' });
    expect(notice.text).to.match(/^argocd\/shop: the rollout was paused \(step 1/);
    expect([...rest, ...sent(paused, paused, note('Pause'))]).to.eql([]);
    expect(sent(paused, on()).map(({ message }) => message)).to.eql(['The rollout was resumed.']);
  });

  it('has a verified name only if the API server has checked it', () => {
    const notes = [{ action: 'Resume', generation: 2, by: 'ann', user: 'ann@example.com' }];
    const resumed = (namesAreChecked) => sent(paused, on(), { notes, namesAreChecked })[0];
    expect(resumed(true)).to.include({ by: 'ann@example.com', verified: true });
    expect(resumed(false)).to.include({ by: 'ann', verified: false });
  });

  it('of a whole set is sent by the set, and by none of its lanes', () => {
    const set = (more = {}) => on([], { release: undefined, lanes: { worst: 'web' }, ...more });
    const notices = [
      ...sent(set(), set({ paused: true }), note('Pause')),
      ...sent(set({ paused: true }), set(), note('Resume')),
    ];
    expect(eventsOf(notices)).to.eql(['paused', 'resumed']);
    for (const notice of notices)
      expect(notice).to.include({ release: 0, by: 'ann' }).and.not.have.any.keys('lane', 'step');
    expect([...sent(on(), paused, { lane: 'web' }), ...sent(paused, on(), { lane: 'web' })]).to.eql([]);
  });

  it('of a lane is sent even while its set is paused', () => {
    const both = { ...paused, lanePaused: true };
    expect(sent(paused, both, { lane: 'web' })[0]).to.include({ event: 'paused', lane: 'web' });
    expect(sent(both, paused, { lane: 'web' })[0].message).to.equal(
      'The lane was resumed. The whole set is still paused.',
    );
  });
});
