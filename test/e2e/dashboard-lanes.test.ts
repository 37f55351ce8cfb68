import { expect } from 'chai';
import type { Browser } from 'playwright-core';
import { launchChromium, visit, withDashboard } from './dashboard-browser.ts';
import { scenario } from './harness/index.ts';
import { setPolicy, UNDER_POLICY } from './policy/steering.ts';

describe('the dashboard of a set with lanes', () => {
  let browser: Browser;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  scenario(
    'shows the lane that needs an approval first, and approves it on its own page, beside its own diff',
    async (s) => {
      const lanes = { by: ['team', 'env'] };
      await setPolicy(s, { lanes });
      await s.repository.commit(s.files.deployments('v1'));
      await s.apply({ ...UNDER_POLICY(s), labels: { team: 'shop' }, steps: [{}] });
      const selector = Object.entries(s.controller.labels).map(([key, value]) => `--selector=${key}=${value}`);
      await withDashboard(selector, async (url) => {
        const { page, faults } = await visit(browser, url);
        const button = (name: string, within = page.locator('main')) =>
          within.getByRole('button', { name, exact: true });
        const dialog = page.getByRole('dialog');
        await button('Completed 2').waitFor();

        await setPolicy(s, { lanes, defaults: { approval: true } });
        await s.push(s.files.deployments({ web: 'v2' }), ['web']);
        await button('Needs approval 1').waitFor();
        expect(await page.getByRole('rowheader').allInnerTexts()).to.eql(['shop/web', 'shop/db']);
        expect(await page.getByRole('navigation').innerText()).to.include('2 lanes: 1 to approve');

        await page.getByRole('link', { name: 'shop/db', exact: true }).press('ArrowUp');
        await page.keyboard.press('Enter');
        await button('Approve').click();
        expect(new URL(page.url()).hash).to.equal(`#/argocd/${s.id}/lanes/shop%2Fweb`);
        await dialog.locator('summary', { hasText: s.nameOf('web') }).click();
        await dialog.getByText(':v2').waitFor();
        await button('Approve', dialog).click();
        await s.happened('Deployment web deployed v2');

        await page.goBack();
        await button('Pause all lanes').click();
        await button('Pause', dialog).click();
        await button('Resume all lanes').waitFor();
        expect((await s.client.get('ApplicationSetRollout', 'argocd', s.id)).spec).to.include({ paused: true });
        expect(faults).to.eql([]);
      });
    },
    { environments: ['db', 'web'] },
  );

  scenario('names the release of a step that is still on an older one', async (s) => {
    await setPolicy(s, { lanes: { by: ['team'] }, onNewRelease: 'Pipeline' });
    await s.repository.commit(s.files.deployments('v1'));
    await s.apply({ ...UNDER_POLICY(s), labels: { team: 'shop' } });
    await s.lane('shop', { phase: 'Completed' });
    await s.push(s.files.deployments('v2-slow'));
    await s.happened('Deployment dev deployed v2-slow');
    await withDashboard([`--selector=rollingsync.dev/shard=${s.id}`], async (url) => {
      const cells = (await visit(browser, url)).page.locator('tr[data-lane="shop"] .cell');
      await cells.last().getByText('#1').waitFor();
      expect((await cells.allInnerTexts()).map((text) => text.includes('#1'))).to.eql([false, true, true]);
    });
  });
});
