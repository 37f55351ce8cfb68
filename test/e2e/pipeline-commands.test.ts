import { expect } from 'chai';
import { cli, json, start } from './cli-process.ts';
import { launchChromium, visit, withDashboard } from './dashboard-browser.ts';
import { command, DEV_AND_PROD, scenario, waitFor, type Scenario } from './harness/index.ts';
import { running, setPolicy, UNDER_POLICY } from './policy/steering.ts';

const PIPELINE = { onNewRelease: 'Pipeline', steps: [{ match: { env: 'prod' }, approval: true }] };

/** `script` gives the command a terminal. */
async function onTerminal(line: string, input: string) {
  const words = `'${process.execPath}' '${await command()}' ${line}`;
  return cli(['--quiet', '--return', '--command', words, '/dev/null'], { program: 'script', input });
}

async function pushToDev(s: Scenario, tag: string) {
  const revision = await s.push(s.files.deployments(tag));
  expect(await cli(`wait ${s.id} --revision ${revision} --step 1 --timeout 2m`)).to.include({ code: 0 });
  return revision;
}

const runs = (s: Scenario, dev: string, prod: string) =>
  waitFor(`dev to run ${dev} and prod ${prod}`, async () => {
    const tags = await running(s);
    return tags.dev === dev && tags.prod === prod;
  });

/** prod runs release 2, and has 3 and 4 in its queue. It takes 3, and returns to 1. */
async function returnOnThePage(s: Scenario) {
  const browser = await launchChromium();
  s.defer(() => browser.close());
  const only = Object.entries(s.controller.labels).map(([key, value]) => `--selector=${key}=${value}`);
  await withDashboard(only, async (url) => {
    const { page, faults } = await visit(browser, url);
    const [dev, prod] = [1, 2].map((step) => page.getByRole('region', { name: `Step ${step}` }));
    const dialog = page.getByRole('dialog');
    await dev.getByText('Runs #4').waitFor();
    await prod.getByText('Runs #2').waitFor();

    await prod.getByRole('button', { name: 'Approve release 3' }).click();
    await dialog.getByText('What release 3 changes in step 2').waitFor();
    await dialog.getByRole('button', { name: 'Approve', exact: true }).click();
    await runs(s, 'v4', 'v3');
    await s.rollout({ reason: 'Approval' });

    await page.getByRole('button', { name: 'Return here: release 1' }).click();
    await dialog.getByLabel('First step to return').selectOption('2');
    await dialog.getByText('Step 2 returns from release 3 to release 1').waitFor();
    await dialog.getByRole('button', { name: 'Roll back', exact: true }).click();
    await prod.getByText('Runs #1').waitFor();
    await runs(s, 'v4', 'v1');
    expect(faults).to.eql([]);
  });
}

describe('the commands and the dashboard, with several releases in flight', () => {
  scenario(
    'show, approve, wait for and return to a release that is not the newest',
    async (s) => {
      await setPolicy(s, { onNewRelease: 'Pipeline' });
      await s.settle(undefined, UNDER_POLICY(s));
      await setPolicy(s, PIPELINE);
      const second = await pushToDev(s, 'v2');
      await s.rollout({ reason: 'Approval' });
      const declined = await onTerminal(`approve ${s.id}`, 'n\n');
      expect(declined.stdout).to.include('The step runs release 1').and.include('Approve release 2 for step 2?');
      expect(declined.code).to.equal(1);

      await pushToDev(s, 'v3');
      await pushToDev(s, 'v4');
      const waiting = await start(`wait ${s.id} --revision ${second} --timeout 2m`);
      const { steps, applications } = await json(`status ${s.id}`);
      expect(steps.map(({ release, queued }) => [release, queued])).to.eql([
        [4, []],
        [1, [4, 3, 2]],
      ]);
      expect(applications.map(({ runsRelease }) => runsRelease)).to.eql([true, false]);
      expect((await cli(`rollback ${s.id}`)).stderr).to.include('Name one with --release');
      expect((await cli(`rollback ${s.id} --step 2`)).stderr).to.include('--step goes with --to');
      expect((await cli(`diff ${s.id}`)).stdout)
        .to.include('release 4')
        .and.match(/^\W+\+.*:v4/m);

      expect((await cli(`approve ${s.id} --revision ${second}`)).stdout).to.include('step 2 of release 2 approved');
      expect(await waiting.ended).to.include({ code: 0 });
      expect(await running(s)).to.eql({ dev: 'v4', prod: 'v2' });

      await returnOnThePage(s);
      const { message, earlierReleases } = await s.rollout({ reason: 'Approval' });
      expect(message).to.include('Release 4 may still hold a change that was rolled back');
      expect(earlierReleases.map(({ id, verdict }) => `${id} ${verdict.reason}`)).to.eql(['3 RolledBack']);
      expect((await cli(`history ${s.id}`)).stdout).to.include('Rollback to release 1, from step 2 on');

      const fix = await pushToDev(s, 'v5');
      const confirmed = await onTerminal(`approve ${s.id}`, 'y\n');
      expect(confirmed.stdout).to.include('Caution').and.include('step 2 of release 5 approved');
      await s.completed(fix);
      expect((await s.history()).deployed().filter((line) => line.startsWith('prod'))).to.eql([
        'prod v2',
        'prod v3',
        'prod v1',
        'prod v5',
      ]);

      await pushToDev(s, 'v6');
      await s.rollout({ reason: 'Approval' });
      const skipped = (await json(`status ${s.id}`)).applications.find(({ step }) => step === 2).name;
      expect(await cli(`skip ${s.id} ${skipped} --timeout 1m`)).to.include({ code: 0 });
      await s.rollout({ phase: 'Completed' });
      await pushToDev(s, 'v7');
      expect((await cli(`rollback ${s.id} --to 6`)).stderr).to.include('went past step 2 without running there');
      expect(await running(s)).to.eql({ dev: 'v7', prod: 'v5' });
    },
    DEV_AND_PROD,
  );
});
