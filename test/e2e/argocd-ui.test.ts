import { expect } from 'chai';
import type { Browser, Locator, Page } from 'playwright-core';
import { GROUP, OTHER_PROJECT, type Account } from '../../hack/stack/argocd-extension.ts';
import { serveArgocdUi, type ReactVersion } from './argocd-ui.ts';
import { launchChromium } from './dashboard-browser.ts';
import { argocdExtension, scenario, stack, waitFor, type Scenario } from './harness/index.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
const PROJECTS = { dev: 'default', prod: 'default', treasury: OTHER_PROJECT };

const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const styleOf = (element: Locator, property: string) =>
  element.evaluate((one, name) => getComputedStyle(one).getPropertyValue(name), property);
const pathOf = (s: Scenario, env: string) => `applications/argocd/${s.nameOf(env)}`;

describe("the extension for Argo CD's UI", () => {
  let browser: Browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  /** Without an account, the page is that of the stack's argocd-server, which has neither logins nor a proxy. */
  async function as(
    account: Account | undefined,
    react: ReactVersion,
    path: string,
    body: (page: Page, ui: Awaited<ReturnType<typeof serveArgocdUi>>) => Promise<void>,
  ) {
    const { argocd } = await argocdExtension();
    const ui = await serveArgocdUi(react, account ? argocd.url : stack.description.argocdServer);
    const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
    const faults: string[] = [];
    try {
      page.setDefaultTimeout(60_000);
      page.on('pageerror', (error) => faults.push(error.message));
      // React warns through the console. The browser itself logs there each call that Argo CD refuses.
      page.on('console', (line) => {
        if (line.type() === 'error' && !line.text().startsWith('Failed to load resource')) faults.push(line.text());
      });
      page.on('request', (call) => call.url().startsWith(ui.url) || faults.push(call.url()));
      const cookies = account ? [{ name: 'argocd.token', value: argocd.tokenOf(account), url: ui.url }] : [];
      await page.context().addCookies(cookies);
      await page.goto(ui.url + path);
      await body(page, ui);
      const traces = await page.evaluate(() => ({
        ...{ address: location.href, title: document.title },
        ...{ stored: localStorage.length + sessionStorage.length, sheets: document.styleSheets.length },
      }));
      expect(traces).to.eql({ address: ui.url + path, title: 'Argo CD', stored: 0, sheets: 1 });
      expect(faults).to.eql([]);
    } finally {
      await page.close();
      ui.close();
    }
  }

  scenario(
    'shows each user their part of a rollout, and counts the approvals of those whom the step names',
    async (s) => {
      await s.settle(undefined, {
        generators: [{ list: { elements: Object.entries(PROJECTS).map(([env, team]) => ({ env, team })) } }],
        application: { project: '{{team}}' },
      });
      const approvers = { users: ['approver'], groups: [GROUP.group], minimum: 2 };
      await setPolicy(s, { steps: [{ match: { env: 'prod' }, approvers }] });
      await s.annotate(UNDER_POLICY(s).annotations);
      const revision = await s.repository.commit(s.files.deployments('v2'), MARKUP);
      await s.refresh('dev');
      await s.rollout({ reason: 'Approval', step: 2, revision });
      const waiting = (page: Page) => button(region(page, 'Rollout'), 'Step 2 of 3: waits for approval');

      for (const react of [16, 19] as const) {
        await as('viewer', react, pathOf(s, 'prod'), async (page, ui) => {
          await waiting(page).click();
          await page.getByText('You can only look.').waitFor();
          await page.getByText('1 Application of other projects is only counted here.').waitFor();
          await region(page, 'Step 3').getByText('1 in other projects').waitFor();
          await page.getByRole('list', { name: 'Commits' }).getByText(MARKUP).waitFor();
          await region(page, 'Changes').locator('summary').click();
          await region(page, 'Changes').getByText('shop:v2').waitFor();
          expect(await page.getByRole('button', { name: /Approve|Pause|Promote/ }).count()).to.equal(0);
          expect(await page.locator('.page').innerText()).not.to.include('treasury');
          const card = page.locator('[data-application][aria-current]');
          expect(await card.getAttribute('data-application')).to.equal(s.nameOf('prod'));

          // The page's styles stay out, and its theme comes in.
          expect(await styleOf(region(page, 'State'), 'text-transform')).to.equal('none');
          expect(await styleOf(waiting(page), 'color-scheme')).to.equal('light');
          const light = await styleOf(region(page, 'Step 1'), 'background-color');
          await button(page, 'Switch theme').click();
          await waitFor(
            'the dark theme',
            async () => (await styleOf(region(page, 'Step 1'), 'background-color')) !== light,
          );
          await waitFor('a dark item', async () => (await styleOf(waiting(page), 'color-scheme')) === 'dark');

          // Escape closes only our dialog, and Argo CD can render again around it.
          await page.locator(`[data-application=${s.nameOf('dev')}]`).click();
          const link = page.getByRole('dialog').getByRole('link');
          expect(await link.getAttribute('href')).to.equal(ui.url + pathOf(s, 'dev'));
          await button(page, 'Refresh').dispatchEvent('click');
          await link.press('Escape');
          await page.getByRole('dialog').waitFor({ state: 'detached' });

          const [end] = ui.streams;
          end();
          await waitFor('another stream', () => ui.streams.size === 1 && !ui.streams.has(end));
          await button(page, 'Close the panel').click();
          await waitFor('the stream to be closed', () => ui.streams.size === 0);
        });
      }

      await as('outsider', 19, pathOf(s, 'treasury'), async (page) => {
        await region(page, 'Rollout').getByText('This Application, in step 3: waits for its turn').waitFor();
        await waiting(page).click();
        await page.getByText('Controls that would act on other projects are left out.').waitFor();
        await region(page, 'Changes').getByText('counted, but not shown').waitFor();
        expect(await page.getByRole('button', { name: /Approve|Pause|Abort/ }).count()).to.equal(0);
        expect(await page.locator('.page').innerText()).not.to.match(/\b(dev|prod)\b/);
      });

      await as('approver', 16, `${pathOf(s, 'prod')}?extension=rollingsync`, async (page, ui) => {
        await button(region(page, 'State'), 'Approve step 2').click();
        const dialog = page.getByRole('dialog');
        await dialog.getByText(`2 missing, from the group ${GROUP.group} or approver`).waitFor();
        await dialog.getByRole('textbox').pressSequentially('a/b');
        expect(await dialog.getByRole('textbox').inputValue()).to.equal('a/b');
        await button(dialog, 'Approve').click();
        await dialog.waitFor({ state: 'detached' });
        await region(page, 'Step 2').getByText('Approved by approver').waitFor();
        expect(ui.calls).to.include('POST extensions/rollingsync-steer/api/control');
      });
      expect(await running(s)).to.include({ prod: 'v1' });

      await as('releaser', 19, `${pathOf(s, 'prod')}?extension=rollingsync`, async (page, ui) => {
        await button(region(page, 'State'), 'Approve step 2').waitFor();
        await button(region(page, 'Step 2'), 'Approve').click();
        const dialog = page.getByRole('dialog');
        await dialog.getByText('1 of 2 approvals').waitFor();
        await button(dialog, 'Approve').click();
        await s.completed(revision);
        await button(region(page, 'Rollout'), 'Completed').waitFor();
        expect(ui.calls).to.include(`POST extensions/${GROUP.extension}/api/control`);
        const timeline = page.getByRole('region', { name: /^Timeline/ });
        for (const name of ['approver', 'releaser']) {
          await timeline.getByText(`Approve step 2 by ${name} in Argo CD verified`).waitFor();
        }
      });
    },
    { environments: Object.keys(PROJECTS) },
  );

  scenario(
    "has a tab for a set, opens an Application's own lane, and says why it can't show a rollout",
    async (s) => {
      await setPolicy(s, { lanes: { by: ['env'] } });
      await s.repository.commit(s.files.deployments('v1'));
      await s.apply({ ...UNDER_POLICY(s), steps: [{}] });
      await s.lane('web', { phase: 'Completed' });
      await waitFor('the set to list its Applications', async () => (await s.set()).status?.resources?.length === 2);

      await as('approver', 19, `applicationsets/argocd/${s.id}`, async (page) => {
        await page.getByRole('link', { name: 'web', exact: true }).press('Enter');
        await button(page, 'Pause lane').click();
        await page.getByRole('dialog').getByRole('textbox').fill(MARKUP);
        await button(page.getByRole('dialog'), 'Pause').click();
        await page.getByRole('heading', { name: `Paused by approver (${MARKUP})` }).waitFor();
        await page.getByRole('link', { name: s.id, exact: true }).click();
        await page.locator('[data-lane=web]').getByText('paused', { exact: true }).waitFor();
      });

      await as('approver', 16, pathOf(s, 'web'), async (page) => {
        await region(page, 'Rollout')
          .getByRole('button', { name: /paused/i })
          .click();
        await button(page, 'Resume lane').waitFor();
      });

      const hinted = (hint: string, remedy: string) => async (page: Page) => {
        await region(page, 'Rollout').getByText(hint).waitFor();
        await button(page, 'See why').click();
        await page.getByRole('alert').getByText(remedy).waitFor();
      };
      await as('bystander', 16, pathOf(s, 'web'), hinted('No permission to see it', 'the role rollingsync-viewer'));
      await as(undefined, 19, pathOf(s, 'web'), hinted('Not set up', 'server.enable.proxy.extension'));

      const { spec } = await s.application('db');
      await s.client.apply({ kind: 'Application', metadata: { name: s.nameOf('lone'), namespace: 'argocd' }, spec });
      s.defer(() => s.client.delete('Application', 'argocd', s.nameOf('lone')));
      await as('viewer', 16, `${pathOf(s, 'lone')}?extension=rollingsync`, async (page) => {
        await page.getByText(`${s.nameOf('lone')} is in no rollout.`).waitFor();
        expect(await region(page, 'Rollout').count()).to.equal(0);
      });
    },
    { environments: ['db', 'web'] },
  );
});
