import { expect } from 'chai';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { GROUP, OTHER_PROJECT, type Account } from '../../hack/stack/argocd-extension.ts';
import { argocdExtension, scenario, steps, waitFor, type Scenario } from './harness/index.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';

const PROJECTS = { dev: 'default', prod: 'default', treasury: OTHER_PROJECT };
const environments = Object.keys(PROJECTS);
const ACROSS_PROJECTS = {
  generators: [{ list: { elements: Object.entries(PROJECTS).map(([env, team]) => ({ env, team })) } }],
  application: { project: '{{team}}' },
};

const about = (s: Scenario, env: string, project = PROJECTS[env]) => ({
  'Argocd-Application-Name': `argocd:${s.nameOf(env)}`,
  'Argocd-Project-Name': project,
});

/** Calls with these headers, and keeps all that it is told in `heard`. */
function callerAt(urlOf: (extension: string) => string, headers: object) {
  const heard: string[] = [];
  const send = (extension: string, path: string, body?: object) =>
    fetch(`${urlOf(extension)}/api/${path}`, { headers, method: body ? 'POST' : 'GET', body: JSON.stringify(body) });
  async function call(extension: string, path: string, body?: object) {
    const response = await send(extension, path, body);
    const text = await response.text();
    heard.push(text);
    return { status: response.status, ...(text.startsWith('{') ? JSON.parse(text) : { text }) };
  }
  async function* frames() {
    const response = await send('rollingsync', 'stream');
    expect(response.status).to.equal(200);
    const body = Readable.fromWeb(response.body);
    try {
      for await (const line of createInterface(body)) {
        heard.push(line);
        yield JSON.parse(line);
      }
    } finally {
      body.destroy();
    }
  }
  /** The first frame of a stream, once its detail is as wanted. */
  const page = (wanted = (_detail) => true) =>
    waitFor('the page', async () => {
      for await (const frame of frames()) return wanted(frame.detail) && frame;
    });
  const diff = (detail, step: number) => {
    const query = { step, startedAt: detail.release.startedAt, members: detail.steps[step - 1].members };
    return waitFor('the diff', async () => {
      const found = await call('rollingsync', `diff?${new URLSearchParams(query)}`);
      return found.reason !== 'Pending' && found;
    });
  };
  /** As the page sends it. */
  const control = (detail, fields, extension = 'rollingsync-steer') => {
    const { namespace, name, uid, release, steps } = detail;
    const seen = { uid, startedAt: release.startedAt, members: steps[fields.step - 1]?.members };
    if (['pause', 'hold'].includes(fields.action)) delete seen.startedAt;
    const tied = seen.startedAt ? { release: release.id, attempt: release.attempt } : {};
    return call(extension, 'control', { set: { namespace, name }, control: { ...tied, ...fields }, seen });
  };
  return { heard, call, frames, page, diff, control };
}

describe('rollingsync server, behind a real argocd-server', () => {
  scenario(
    'shows and steers a set across projects only as far as Argo CD lets each user',
    async (s) => {
      const { argocd, server } = await argocdExtension();
      const proxy = (extension: string) => `${argocd.url}/extensions/${extension}`;
      const as = (account: Account, headers: object) =>
        callerAt(proxy, { Cookie: `argocd.token=${argocd.tokenOf(account)}`, ...headers });
      const forgeries = { 'Argocd-Username': 'admin', 'Argocd-User-Groups': GROUP.group };
      const viewer = as('viewer', about(s, 'prod'));
      const approver = as('approver', { ...about(s, 'prod'), ...forgeries });
      const releaser = as('releaser', about(s, 'prod'));
      const outsider = as('outsider', about(s, 'treasury'));

      await s.settle(undefined, ACROSS_PROJECTS);
      const approvers = { prod: { groups: [GROUP.group] }, treasury: { users: ['outsider'] } };
      await setPolicy(s, { steps: ['prod', 'treasury'].map((env) => ({ match: { env }, approvers: approvers[env] })) });
      await s.annotate(UNDER_POLICY(s).annotations);
      const revision = await s.push(s.files.deployments('v2'));
      await s.rollout({ reason: 'Approval', step: 2, revision });

      // A viewer reads, and Argo CD keeps them from steering.
      const { detail, applications, session } = await viewer.page(({ reason }) => reason === 'Approval');
      expect(session).to.deep.include({ user: 'viewer', server: '', groupExtensions: [GROUP] });
      expect(applications.changed.map(({ name }) => name)).to.eql([s.nameOf('dev'), s.nameOf('prod')]);
      expect(detail).to.include({ total: 3 });
      expect(detail.hidden).to.deep.include({ applications: 1, inSteps: [0, 0, 1] });
      expect(detail.release.sources[0]).to.include({ revision });
      const { rollout } = await viewer.call('rollingsync', 'application');
      expect(rollout).to.deep.include({
        set: { namespace: 'argocd', name: s.id },
        step: 2,
        steps: 3,
        phase: 'Waiting',
      });
      expect(rollout.message).to.include(`Step 2: ${s.nameOf('prod')} waits for`);
      expect(JSON.stringify((await viewer.diff(detail, 2)).groups)).to.include('shop:v2');
      expect(await viewer.diff(detail, 3)).to.deep.include({ groups: [], hidden: true });
      const approval = { action: 'approve', step: 2 };
      expect(await viewer.call('rollingsync-steer', 'steering')).to.include({ status: 401 });
      expect(await viewer.control(detail, approval)).to.include({ status: 401 });
      expect(await viewer.control(detail, approval, 'rollingsync')).to.include({ status: 403 });

      // A user of another project sees their own Application, and can't open or stop the others' steps.
      expect(await as('outsider', about(s, 'prod')).call('rollingsync', 'application')).to.include({ status: 401 });
      const misplaced = as('outsider', about(s, 'prod', OTHER_PROJECT));
      expect(await misplaced.call('rollingsync', 'application')).to.include({ status: 401 });
      const theirs = (await outsider.page(({ reason }) => reason === 'Approval')).detail;
      expect(theirs.hidden).to.deep.include({ applications: 2, inSteps: [1, 1, 0] });
      expect(await outsider.diff(theirs, 2)).to.deep.include({ groups: [], hidden: true });
      for (const control of [approval, { action: 'pause' }, { action: 'abort' }]) {
        expect(await outsider.control(theirs, control), control.action).to.include({ status: 403 });
      }
      const hold = async (env: string) => {
        const asker = as('outsider', about(s, 'treasury'));
        const { status, message } = await asker.control(theirs, { action: 'hold', application: s.nameOf(env) });
        return `${status} ${message.replace(env, 'ENV')}`;
      };
      expect(await hold('prod'))
        .to.equal(await hold('nowhere'))
        .and.match(/^409/);
      expect(await outsider.control({ ...theirs, name: 'another' }, approval)).to.include({ status: 404 });

      // Whoever goes round the proxy lacks its secrets, and Argo CD passes on no call without a login.
      const direct = (headers: object) => callerAt(() => server.url, { ...about(s, 'prod'), ...headers });
      for (const secret of [{}, { 'Rollingsync-Secret': 'x'.repeat(48) }]) {
        const intruder = direct({ ...forgeries, ...secret });
        for (const path of ['application', 'stream', 'diff', 'steering']) {
          expect(await intruder.call('', path), path).to.include({ status: 403 });
        }
        expect(await intruder.control(detail, approval)).to.include({ status: 403 });
        expect(intruder.heard.join()).not.to.include(s.id);
      }
      const nameless = await direct({ 'Rollingsync-Secret': argocd.secrets['rollingsync-steer'] }).control(
        detail,
        approval,
      );
      expect(nameless).to.include({ status: 403 });
      expect(nameless.message).to.include('who you are');
      const anonymous = callerAt(proxy, { ...about(s, 'prod'), ...forgeries });
      expect((await anonymous.control(detail, approval)).status).to.be.oneOf([400, 401]);
      const stored = () => s.client.get('ApplicationSetRollout', 'argocd', s.id);
      expect((await stored()).spec ?? {}).to.eql({});

      // A user's name is Argo CD's and their group is their extension's, whatever the browser says.
      expect(await approver.call('rollingsync-steer', 'steering')).to.eql({ status: 200, user: 'approver' });
      expect(await approver.control(detail, approval, GROUP.extension)).to.include({ status: 401 });
      expect(await approver.control(detail, { action: 'approve', step: 3 })).to.include({ status: 403 });
      const outOfGroup = await approver.control(detail, approval);
      expect(outOfGroup).to.include({ status: 409 });
      expect(outOfGroup.message).to.include('approver is not among them');
      expect(await releaser.control(detail, approval)).to.include({ status: 401 });
      expect(await releaser.control(detail, { action: 'pause' }, GROUP.extension)).to.include({ status: 403 });

      // An open stream follows the rollout.
      const followed = (async () => {
        for await (const frame of viewer.frames()) {
          if (frame.detail?.step === 3 && frame.detail.reason === 'Approval') return frame.detail;
        }
      })();
      expect(await releaser.control(detail, approval, GROUP.extension)).to.include({ status: 200 });
      const later = (await followed) ?? (await viewer.page(({ step }) => step === 3)).detail;
      expect(later.release.actions[0]).to.include({
        action: 'Approve',
        step: 2,
        by: 'releaser',
        verified: true,
        via: 'ArgoCD',
      });
      expect(await running(s)).to.eql({ dev: 'v2', prod: 'v2', treasury: 'v1' });
      expect(await outsider.control(theirs, { action: 'approve', step: 3 })).to.include({ status: 200 });
      await s.completed(revision);
      await outsider.page(({ phase }) => phase === 'Completed');

      expect([...viewer.heard, ...approver.heard, ...releaser.heard].join()).not.to.include('treasury');
      expect(outsider.heard.join()).not.to.match(/\b(dev|prod)\b/);
      const log = server.daemon.output();
      const audited = log.split('\n').flatMap((line) => (line.includes(`"set":"${s.id}"`) ? JSON.parse(line) : []));
      expect(audited.map(({ user, action, status }) => `${user} ${action} ${status}`)).to.include.members([
        'outsider abort 403',
        'approver approve 409',
        'releaser approve 200',
      ]);
      for (const secret of Object.values(argocd.secrets)) expect(log).not.to.include(secret);

      // Anyone who may create Applications can copy an owner and labels. With the controller away, the copy stays.
      await s.controller.stop();
      const { metadata, spec } = await s.application('treasury');
      const { labels, ownerReferences } = metadata;
      const copy = { name: s.nameOf('copy'), namespace: 'argocd', labels, ownerReferences };
      await s.client.apply({ kind: 'Application', metadata: copy, spec });
      await viewer.page(({ hidden }) => hidden.applications === 2);
      const forger = as('outsider', about(s, 'copy', OTHER_PROJECT));
      const answer = await waitFor('Argo CD to know the copy', async () => {
        const one = await forger.call('rollingsync', 'application');
        return one.status === 200 && one;
      });
      expect(answer.rollout).to.equal(null);
      expect(await forger.call('rollingsync', 'stream')).to.include({ status: 404 });
      expect(await forger.control(theirs, { action: 'pause' })).to.include({ status: 404 });
    },
    { environments },
  );

  scenario(
    "finds an Application's lane, and lets a project steer its own lane but not the set",
    async (s) => {
      const { argocd } = await argocdExtension();
      const cookie = { Cookie: `argocd.token=${argocd.tokenOf('approver')}` };
      const approver = callerAt((name) => `${argocd.url}/extensions/${name}`, { ...cookie, ...about(s, 'dev') });
      const elements = ['dev', 'treasury'].map((env) => ({ env, team: PROJECTS[env] }));
      await setPolicy(s, { lanes: { by: ['env'] } });
      await s.repository.commit(s.files.deployments('v1'));
      const generators = [{ list: { elements } }];
      await s.apply({ ...UNDER_POLICY(s), ...ACROSS_PROJECTS, generators, steps: steps(['dev', 'treasury']) });
      await waitFor('the lane to complete', async () => {
        const { rollout } = await approver.call('rollingsync', 'application');
        return rollout?.lane === 'dev' && rollout.phase === 'Completed';
      });
      const { detail, laneOrder } = await approver.page(
        ({ hidden }) => hidden?.lanes === 1 && hidden.applications === 1,
      );
      expect(laneOrder).to.eql(['dev']);
      const pause = (lane?: string) => {
        const set = { namespace: 'argocd', name: s.id, lane };
        return approver.call('rollingsync-steer', 'control', {
          set,
          control: { action: 'pause' },
          seen: { uid: detail.uid },
        });
      };
      expect(await pause()).to.include({ status: 403 });
      expect(await pause('dev')).to.include({ status: 200 });
      const { pause: recorded } = await waitFor(
        'the pause',
        async () => (await s.lanes()).dev.paused && (await s.lanes()).dev,
      );
      expect(recorded).to.include({ by: 'approver', via: 'ArgoCD' });
      expect(approver.heard.join()).not.to.include('treasury');
      expect(await pause('treasury')).to.include({ status: 404 });
    },
    { environments: ['dev', 'treasury'] },
  );
});
