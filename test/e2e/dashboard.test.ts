import { expect } from 'chai';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { Feed } from '../../controller/tools/dashboard/feed.ts';
import { serveDashboard } from '../../controller/tools/dashboard/server.ts';
import { discardSet } from '../../hack/stack/sets.ts';
import { cli } from './cli-process.ts';
import { holdableStream, launchChromium, recordToasts, visit, withDashboard } from './dashboard-browser.ts';
import { FaultProxy } from './harness/fault-proxy.ts';
import { command, scenario, stack, steps, waitFor, type Scenario } from './harness/index.ts';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

const only = (s: Scenario) => Object.entries(s.controller.labels).map(([key, value]) => `--selector=${key}=${value}`);
const specOf = async (s: Scenario) => (await s.client.get('ApplicationSetRollout', 'argocd', s.id)).spec ?? {};
const button = (within, name: string) => within.getByRole('button', { name, exact: true });
const cell = (page: Pick<Page, 'locator'>, name: string, state: string) =>
  page.locator(`[data-application="${name}"][data-state=${state}]`);
const focused = (page: Page) => page.locator(':focus').getAttribute('data-application');
const confirmation = (page: Page) => page.getByRole('dialog', { name: /\?$/ });

async function confirm(page: Page, verb: string) {
  await button(confirmation(page), verb).click();
  await confirmation(page).waitFor({ state: 'detached' });
}

/** Unlike fetch, it lets a test set Host and Origin. */
function call(url: string, path: string, headers: object, body?: unknown): Promise<{ status: number; text: string }> {
  return new Promise((resolve, reject) => {
    const method = body === undefined ? 'GET' : 'POST';
    request(new URL(path, url), { method, headers: { ...headers }, agent: false }, async (response) =>
      resolve({ status: response.statusCode, text: await text(response) }),
    )
      .on('error', reject)
      .end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}

const keyOf = (url: string) => ({ authorization: `Bearer ${url.split('#key=')[1]}` });

describe('the dashboard', () => {
  let browser: Browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  scenario('follows a rollout live, and steers only the release that it showed', async (s) => {
    await s.settle();
    await withDashboard([...only(s), '--argocd-url=https://argocd.example.com/cd/'], async (url, interrupt) => {
      const { page, faults } = await visit(browser, url);
      const [state, controls] = [
        page.getByRole('region', { name: 'State' }),
        page.getByRole('group', { name: 'Controls' }),
      ];
      await cell(page, s.nameOf('prod'), 'Passed').waitFor();
      expect(page.url()).to.equal(`${new URL(url).origin}/#/argocd/${s.id}`);

      const search = page.getByPlaceholder('Find an Application or cluster');
      await search.fill('no-such-cluster');
      await page.getByText('No Application matches.').waitFor();
      await search.fill('in-cluster');
      await cell(page, s.nameOf('prod'), 'Passed').waitFor();
      await search.clear();

      await button(controls, 'Pause').click();
      await confirmation(page).getByRole('textbox').fill('freeze');
      await confirm(page, 'Pause');
      await page.getByRole('region', { name: 'Paused by admin (freeze)' }).waitFor();
      expect(await specOf(s)).to.include({ paused: true });
      await button(controls, 'Resume').click();
      await confirm(page, 'Resume');

      await s.repository.commit(s.files.deployments({ dev: 'v2', qa: 'v2-broken', prod: 'v2' }), MARKUP);
      await s.refresh('dev');
      await page.locator('.heading').getByRole('list', { name: 'Commits' }).getByText(MARKUP).waitFor();
      await cell(page.getByRole('region', { name: 'Step 2' }), s.nameOf('qa'), 'Failed').waitFor();
      await state.getByRole('heading', { name: 'Degraded' }).waitFor();
      await cell(page, s.nameOf('prod'), 'Waiting').waitFor();
      expect(await page.getByRole('navigation').innerText()).to.include('Halted at step 2');
      expect(await state.getByRole('link').getAttribute('href')).to.equal(
        `https://argocd.example.com/cd/applications/argocd/${s.nameOf('qa')}`,
      );

      await button(controls, 'Abort').click();
      await s.halted('Degraded', await s.push(s.files.deployments({ qa: 'v3-broken' }), ['qa']));
      await page.getByText('Timeline of release 3').waitFor();
      await button(confirmation(page), 'Abort').click();
      expect(await confirmation(page).getByRole('alert').innerText()).to.include('the current release is 3, not 2');
      expect(await specOf(s)).not.to.have.property('requests');
      await page.keyboard.press('Escape');

      await cell(page, s.nameOf('qa'), 'Failed').press('Enter');
      await page
        .getByRole('dialog')
        .getByText(`argocd app get argocd/${s.nameOf('qa')}`)
        .waitFor();
      const toasts = await recordToasts(page);
      await button(page.getByRole('dialog'), 'Skip').press('Enter');
      await confirmation(page)
        .getByText(`has failed on ${s.nameOf('qa')}, and this lets it go on`)
        .waitFor();
      await page.keyboard.type(MARKUP);
      await page.keyboard.press('Enter');
      await toasts.shown('skipped in release 3');
      expect(await focused(page)).to.equal(s.nameOf('qa'));
      await s.happened('Deployment prod deployed v2');
      const timeline = page.getByRole('region', { name: 'Timeline of release 3' });
      await timeline.getByText(MARKUP).waitFor();
      expect(await timeline.innerText()).to.include(`Skip ${s.nameOf('qa')} by admin verified`);
      const history = await page.getByRole('region', { name: 'History' }).locator('summary').allInnerTexts();
      expect(history.map((row) => row.split(/\s+/, 2).join(' '))).to.deep.equal(['#2 Halted', '#1 Completed']);
      expect(history[0]).to.include(MARKUP);

      expect(await interrupt()).to.equal(0);
      await page.getByRole('alert').getByText('does not answer').waitFor();
      expect(faults).to.deep.equal([]);
    });
  });

  scenario('has a working button for every other control', async (s) => {
    s.files.environments = ['dev', 'prod'];
    const [dev, prod] = steps('dev', 'prod');
    await s.repository.commit(s.files.deployments('v1'));
    await s.apply({ steps: [dev, { ...prod, maxUpdate: 0 }] });
    await withDashboard(only(s), async (url) => {
      const { page, faults } = await visit(browser, url);
      const region = (name: string) => page.getByRole('region', { name, exact: true });
      const controls = page.getByRole('group', { name: 'Controls' });
      const press = async (within, name: string, verb = name) => {
        await button(within, name).click();
        if (verb === 'Promote') await confirmation(page).getByRole('textbox').fill('hotfix');
        await confirm(page, verb);
      };

      await press(region('State'), 'Approve step 2', 'Approve');
      await cell(page, s.nameOf('prod'), 'Passed').waitFor();
      // The button has gone, and the focus stays where it was on the page.
      await region('State').and(page.locator(':focus')).waitFor();
      await cell(page, s.nameOf('prod'), 'Passed').click();
      await press(page.getByRole('dialog'), 'Hold');
      await cell(page, s.nameOf('prod'), 'Excused').waitFor();
      await press(page.getByRole('list', { name: 'Notices' }), 'Lift hold', 'Lift');

      await s.push(s.files.deployments({ dev: 'v2-slow', prod: 'v2' }));
      await s.happened('Deployment dev deployed v2-slow');
      await region('Timeline of release 2').waitFor();
      await press(region('Step 2'), 'Promote');
      await s.happened('Deployment prod deployed v2');
      await press(controls, 'Abort');
      await s.rollout({ reason: 'Aborted' });
      await region('State').getByRole('heading', { name: 'Aborted' }).waitFor();
      await region('Step 1').getByText('(this release)').waitFor();
      await press(controls, 'Redeploy');
      await button(controls, 'Redeploy').waitFor({ state: 'detached' });
      await s.forget();
      await press(controls, 'Roll back');
      await s.happened('Deployment dev deployed v1');

      await s.apply({ generators: [{ list: { elements: [] } }] });
      await region('No longer generated').getByText('Deletion needs confirming').nth(1).waitFor();
      await button(region('State'), 'Delete 2 Applications').click();
      expect(await confirmation(page).getByRole('listitem').allInnerTexts()).to.deep.equal(
        ['dev', 'prod'].map((env) => s.nameOf(env)),
      );
      expect(await button(confirmation(page), 'Delete').getAttribute('class')).to.equal('danger');
      await confirm(page, 'Delete');
      await waitFor('the deletion', async () =>
        (await s.applications()).every(({ metadata }) => metadata.deletionTimestamp),
      );
      expect(faults).to.deep.equal([]);
    });
  });

  scenario('keeps a dialog open until the page shows the outcome, so that the next press is not refused', async (s) => {
    s.files.environments = ['dev'];
    await s.settle();
    await s.halted('Degraded', await s.push(s.files.deployments('v2-broken')));
    await withDashboard(only(s), async (url) => {
      const { page, faults } = await visit(browser, url);
      const stream = await holdableStream(page);
      const controls = page.getByRole('group', { name: 'Controls' });
      await page.getByText('Timeline of release 2').waitFor();
      await button(controls, 'Abort').click();
      await stream.hold();
      await button(confirmation(page), 'Abort').click();
      await confirmation(page).getByText('release 2 aborted').waitFor();

      await stream.release();
      await confirmation(page).waitFor({ state: 'detached' });
      await button(controls, 'Roll back').click();
      await confirm(page, 'Roll back');
      await s.halted('RolledBack');
      expect(faults).to.deep.equal([]);
    });
  });

  scenario('promotes the commit that its dialog names, and not one that is pushed meanwhile', async (s) => {
    s.files.environments = ['dev', 'prod'];
    await s.settle();
    const seen = await s.push(s.files.deployments({ dev: 'v2-slow', prod: 'v2' }));
    await s.heldAt('dev', 'v2-slow');
    await withDashboard(only(s), async (url) => {
      const { page, faults } = await visit(browser, url);
      await button(page.getByRole('region', { name: 'Step 2' }), 'Promote').click();
      expect(await confirmation(page).getByRole('list', { name: 'Revisions' }).innerText()).to.include(
        seen.slice(0, 7),
      );
      await confirmation(page).getByRole('textbox').fill('hotfix');
      await s.repository.commit(s.files.deployments('v3-broken'));
      await confirm(page, 'Promote');

      await s.happened('Deployment prod deployed v2');
      expect((await s.history()).versions('prod')).to.deep.equal(['v2']);
      expect(faults).to.deep.equal([]);
    });
  });

  scenario('syncs a failed rollback again, and keeps it standing', async (s) => {
    s.files.environments = ['dev'];
    const files = (tag: string) => ({ ...s.files.deployments(tag), ...s.files.configMaps(tag) });
    await s.settle(files('v1'), { syncPolicy: { automated: { prune: true }, retry: { limit: 0 } } });
    await s.halted('Degraded', await s.push(files('v2-broken')));
    await s.client.patch('ConfigMap', s.id, 'dev-settings', { immutable: true });
    await withDashboard(only(s), async (url) => {
      const { page, faults } = await visit(browser, url);
      const state = page.getByRole('region', { name: 'State' });
      await button(state, 'Undo this release').click();
      await confirm(page, 'Roll back');
      await button(state, 'Sync again').click();
      await page.getByRole('dialog', { name: `Retry the rollback of release 2 of ${s.id}?` }).waitFor();
      await s.client.delete('ConfigMap', s.id, 'dev-settings');
      await confirm(page, 'Retry');

      await s.halted('RolledBack');
      expect((await s.client.get('ConfigMap', s.id, 'dev-settings')).data).to.deep.equal({ version: 'v1' });
      expect((await s.history()).versions('dev')).to.deep.equal(['v2-broken', 'v1']);

      // A press that no controller takes up is neither called done nor offered for cancelling.
      await s.controller.stop();
      await button(state, 'Sync again').waitFor({ state: 'detached' });
      await button(page.getByRole('group', { name: 'Controls' }), 'Redeploy').click();
      // The server answers after three seconds, so the call is held back until the dialog has been seen to wait for it.
      const waiting = confirmation(page).getByText('closing the dialog does not take it back');
      await page.route('**/api/control', (call) => waiting.waitFor().then(() => call.continue()));
      const toasts = await recordToasts(page);
      await confirm(page, 'Redeploy');
      await toasts.shown('nothing has happened yet');
      expect(faults).to.deep.equal([]);
    });
  });

  scenario('refuses a dialog that was opened before the set was deleted and made again', async (s) => {
    s.files.environments = ['dev'];
    const begin = async (version: string) => {
      const revision = await s.repository.commit(s.files.deployments(version));
      await s.apply({ steps: [{ ...steps('dev')[0], maxUpdate: 0 }] });
      await s.rollout({ reason: 'ManualSync', revision });
      return revision;
    };
    const seen = await begin('v1');
    await withDashboard(only(s), async (url) => {
      const { page, faults } = await visit(browser, url);
      await page.getByText('Change the manifests').waitFor();
      await button(page.getByRole('region', { name: 'State' }), 'Approve step 1').click();
      await confirmation(page).getByText('Change the manifests').waitFor();
      await s.controller.stop();
      await discardSet(s.client, s.id);
      await s.controller.start();
      const unseen = await begin('v2');
      await page.getByText(`main@${unseen.slice(0, 7)}`).waitFor();

      await button(confirmation(page), 'Approve').click();
      expect(await confirmation(page).getByRole('alert').innerText()).to.include('deleted and made again');
      expect(await cli(`approve ${s.id} --release 1 --revision ${seen}`)).to.include({ code: 1 });
      expect(await specOf(s)).not.to.have.property('requests');
      expect((await s.history()).versions('dev')).to.deep.equal([]);
      expect(faults).to.deep.equal([]);
    });
  });

  scenario('lets nobody but its caller read or steer, and says when it is out of date', async (s) => {
    s.files.environments = ['dev'];
    await s.settle();
    const set = { namespace: 'argocd', name: s.id };
    const pause = { set, control: { action: 'pause' }, seen: { uid: (await s.set()).metadata.uid } };

    await withDashboard(only(s), async (url) => {
      const key = keyOf(url);
      const post = async (headers: object, body: unknown = pause) =>
        (await call(url, '/api/control', headers, body)).status;
      expect({
        noKey: await post({}),
        wrongKey: await post({ authorization: 'Bearer guess' }),
        readWithoutKey: (await call(url, '/api/stream', {})).status,
        foreignHost: await post({ ...key, host: 'localhost.example.com' }),
        pageOnForeignHost: (await call(url, '/', { host: 'example.com' })).status,
        foreignOrigin: await post({ ...key, origin: 'https://example.com' }),
        otherLocalPort: await post({ ...key, origin: 'http://127.0.0.1:1' }),
        notJson: await post(key, '{'),
        unknownAction: await post(key, { ...pause, control: { action: 'delete' } }),
        noRelease: await post(key, { ...pause, control: { action: 'rollback' } }),
        otherSet: await post(key, { ...pause, set: { ...set, name: 'other' } }),
        tooLong: await post(key, ' '.repeat(20_000)),
      }).to.deep.equal({
        ...{ noKey: 401, wrongKey: 401, readWithoutKey: 401 },
        ...{ foreignHost: 403, pageOnForeignHost: 403, foreignOrigin: 403, otherLocalPort: 403 },
        ...{ notJson: 400, unknownAction: 400, noRelease: 400, otherSet: 404, tooLong: 413 },
      });
      const taken = await withDashboard([`--port=${new URL(url).port}`, ...only(s)], () => {}).catch(String);
      expect(taken).to.include('exit code 1').and.include('choose another with --port');
    });

    const proxy = await FaultProxy.start(stack);
    await withDashboard([...only(s), '--read-only', `--kubeconfig=${proxy.kubeconfig}`], async (url) => {
      expect(await call(url, '/api/control', keyOf(url), pause)).to.include({ status: 403 });
      const { page, faults } = await visit(browser, new URL(url).origin);
      await page.getByRole('alert').getByText('lacks the key').waitFor();
      await page.goto(url);
      await cell(page, s.nameOf('dev'), 'Passed').waitFor();
      expect(await page.getByRole('button', { name: /Pause|Promote/ }).count()).to.equal(0);

      proxy.fail(503);
      proxy.dropConnections();
      await page
        .getByRole('alert')
        .getByText(/^Out of date\. Cannot watch/)
        .waitFor();
      proxy.heal();
      await page.getByRole('alert').waitFor({ state: 'detached' });
      expect(faults).to.deep.equal([]);
    }).finally(() => proxy.stop());
    expect(await specOf(s)).not.to.have.property('paused');
  });

  it('shows 5,000 Applications, redraws only what changes, and moves among them by keyboard', async () => {
    const steps = [1, 2, 3, 4, 5].map((step) => ({
      ...{ step, selector: MARKUP, state: 'Waiting', gates: [] },
      ...{ total: 1000, passed: 0, updating: 0, failed: 0, maxUpdate: 1000 },
    }));
    const applications = Array.from({ length: 5000 }, (_, index) => ({
      ...{ name: `app-${index}`, step: Math.floor(index / 1000) + 1, cluster: MARKUP },
      ...{ state: 'Waiting', reason: 'EarlierStep', revisions: [] },
    }));
    let view = {
      ...{
        name: 'fleet',
        namespace: 'argocd',
        phase: 'Waiting',
        reason: 'Paused',
        message: MARKUP,
        steps,
        applications,
      },
      ...{
        passed: 0,
        total: 5000,
        suggestions: [],
        allowedRequests: [],
        holds: [],
        blockers: [],
        warnings: [],
        history: [],
      },
    };
    const feed = new Feed(() => [view as never], {
      outOfDate: () => undefined,
      maySteer: () => false,
      viewOfLane: () => undefined,
    });
    const files = new URL('dashboard/', pathToFileURL(await command()));
    const session = { server: MARKUP, readOnly: true };
    const dashboard = await serveDashboard({ port: 0, files, session, feed, control: () => Promise.reject() });
    try {
      const { page, faults } = await visit(browser, dashboard.url);
      await cell(page, 'app-4999', 'Waiting').waitFor();
      expect(await page.locator('[data-application]').count()).to.equal(5000);
      expect(await page.locator('[data-application][tabindex="0"]').count()).to.equal(5);
      expect(await page.locator('.verdict p').innerText()).to.equal(MARKUP);

      const touched = await page.locator('.board').evaluateHandle((board) => {
        const names = new Set();
        new MutationObserver((all) => all.forEach(({ target }) => names.add(target.dataset?.application))).observe(
          board,
          {
            subtree: true,
            attributes: true,
            childList: true,
          },
        );
        return names;
      });
      view = {
        ...view,
        applications: applications.with(7, { ...applications[7], state: 'Updating', reason: 'Syncing' }),
      };
      feed.changed();
      await cell(page, 'app-7', 'Updating').waitFor();
      expect(await touched.evaluate((names) => [...names])).to.deep.equal(['app-7']);
      expect(await cell(page, 'app-7', 'Updating').getAttribute('title')).to.equal('app-7: Syncing');

      await cell(page, 'app-0', 'Waiting').focus();
      const stops = [];
      for (const key of ['ArrowRight', 'End', 'Tab', 'ArrowDown', 'ArrowUp']) {
        await page.keyboard.press(key);
        stops.push(await focused(page));
      }
      expect(stops.toSpliced(3, 1)).to.deep.equal(['app-1', 'app-999', 'app-1000', 'app-1000']);
      expect(Number(stops[3].slice(4))).to.be.within(1002, 1100);

      await page.getByPlaceholder('Find an Application').fill('app-4321');
      await page.locator('.card').click();
      expect(await page.getByRole('dialog', { name: 'app-4321' }).innerText()).to.include(MARKUP);
      expect(faults).to.deep.equal([]);
    } finally {
      dashboard.close();
    }
  });
});
