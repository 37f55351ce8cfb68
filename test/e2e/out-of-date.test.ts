import { expect } from 'chai';
import type { Page } from 'playwright-core';
import { start } from './cli-process.ts';
import { launchChromium, visit, withDashboard } from './dashboard-browser.ts';
import { FaultProxy, type ProxiedRequest } from './harness/fault-proxy.ts';
import { scenario, stack, waitFor } from './harness/index.ts';

const banner = (page: Page) => page.getByRole('alert').getByText(/^Out of date/);
const ofApplications = ({ path }: ProxiedRequest) => path.endsWith('/applications');

describe('a view whose data has stopped coming', () => {
  scenario('says "Out of date" until it has caught up, and gives no verdict meanwhile', async (s) => {
    const browser = await launchChromium();
    s.defer(() => browser.close());
    s.files.environments = ['dev'];
    await s.settle();
    const next = await s.repository.commitOn('next', s.files.deployments('v2'));
    const [silent, halfSilent] = await Promise.all([FaultProxy.start(stack), FaultProxy.start(stack)]);
    for (const proxy of [silent, halfSilent]) s.defer(() => proxy.stop());
    const only = `--selector=rollingsync.dev/shard=${s.id}`;
    const dashboards = (flags: string[][], body, opened = []) =>
      flags.length === 0
        ? body(opened)
        : withDashboard([only, ...flags[0]], async (url, _interrupt, child) => {
            const { page, faults } = await visit(browser, url, { viewport: { width: 400, height: 300 } });
            await page.getByText('Timeline of release 1').waitFor();
            await dashboards(flags.slice(1), body, [...opened, { page, faults, child }]);
          });

    const through = ({ kubeconfig }: FaultProxy) => `--kubeconfig=${kubeconfig}`;
    const watching = await start(`status ${s.id} --watch ${through(silent)}`);
    const waiting = await start(`wait ${s.id} --revision ${next} --timeout 3m ${through(halfSilent)}`);
    s.defer(async () => void (await Promise.all([watching.interrupt(), waiting.interrupt()])));
    await dashboards([[], [through(silent)], [through(halfSilent)]], async (opened) => {
      const pages: Page[] = opened.map(({ page }) => page);
      await Promise.all([watching.says(/Release 1 has passed/), waiting.says(/No release has/)]);

      opened[0].child.kill('SIGSTOP');
      silent.hold();
      silent.silenceWatches();
      const silence = halfSilent.silenceWatches({ match: ofApplications });
      await Promise.all([
        ...pages.map((page) => banner(page).waitFor()),
        watching.says(/Out of date.*\n$/),
        waiting.says(/Out of date.*\n$/),
      ]);
      await pages[0].getByText('Timeline of release 1').evaluate((element) => element.scrollIntoView());
      expect(await pages[0].evaluate('scrollY')).to.be.above(100);
      expect(await banner(pages[0]).boundingBox()).to.include({ y: 0 });

      // Everything but the Applications reaches these two, and new watches are answered: that is not yet enough.
      await s.repository.git('merge', 'next');
      await s.refresh('dev');
      await s.completed(next);
      await pages[2].getByText('Release 2 has passed every step').first().waitFor();
      await waitFor('both to have opened a new watch', () => silence.hits >= 3);
      for (const page of pages) expect(await banner(page).count()).to.equal(1);
      expect(waiting.output.stdout).not.to.include('has passed');
      expect(watching.output.stderr).to.match(/Out of date.*\n$/);

      opened[0].child.kill('SIGCONT');
      silent.heal();
      halfSilent.heal();
      const caughtUp = async (page: Page) => {
        // One look at the whole page, so that all of it is from the same moment.
        const [board, top] = await waitFor('the banner to go', () =>
          page.evaluate(() => {
            const alerts = [...document.querySelectorAll('[role=alert]')];
            if (alerts.some(({ textContent }) => textContent.includes('Out of date'))) return undefined;
            return ['.board', 'header.top'].map((part) => document.querySelector<HTMLElement>(part).innerText);
          }),
        );
        expect(board).to.include(next.slice(0, 7));
        expect(top).to.match(/Live$/);
      };
      await Promise.all([...pages.map(caughtUp), watching.says(/Release 2 has passed[^]*Up to date again.\n$/)]);
      expect((await waiting.ended).code).to.equal(0);
      expect(opened.flatMap(({ faults }) => faults)).to.deep.equal([]);
    });
  });
});
