import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { cli } from './cli-process.ts';
import { launchChromium, visit, withDashboard } from './dashboard-browser.ts';
import { DEV_AND_PROD } from './harness/manifests.ts';
import { scenario, stack, waitFor, type Scenario } from './harness/index.ts';
import { setPolicy, UNDER_POLICY } from './policy/steering.ts';

const PASSWORDS = ['old-hunter2-value', 'new-hunter3-value'];
const MARKUP = '<img src=x onerror=alert(1)>';

function manifests(s: Scenario, version: 'v1' | 'v2') {
  const object = (kind: string, name: string, rest: object) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name },
    ...rest,
  });
  const isNew = version === 'v2';
  return {
    ...s.files.deployments({ dev: version }),
    ...s.files.deployments({ prod: version }, { replicas: isNew ? 3 : 1 }),
    ...s.files.each('login.yaml', (env) =>
      object('Secret', `${env}-login`, { stringData: { password: PASSWORDS[Number(isNew)] } }),
    ),
    ...s.files.each('legacy.yaml', (env) =>
      isNew ? null : object('ConfigMap', `${env}-legacy`, { data: { banner: MARKUP } }),
    ),
  };
}

async function person(s: Scenario) {
  const name = `${s.id}-approver`;
  const { kubeconfig } = await stack.createUser(name, s.id);
  const roles = parseAllDocuments(readFileSync('config/base/user-roles.yaml', 'utf8')).map((role) => role.toJS());
  const grant = async (role: string) => {
    const metadata = { name: `${s.id}-${role}`, namespace: 'argocd' };
    await s.client.apply({ kind: 'Role', metadata, rules: roles.find((one) => one.metadata.name === role).rules });
    const subjects = [{ kind: 'ServiceAccount', name, namespace: s.id }];
    await s.client.apply({ kind: 'RoleBinding', metadata, roleRef: { kind: 'Role', name: metadata.name }, subjects });
    s.defer(async () => {
      for (const kind of ['Role', 'RoleBinding'] as const) await s.client.delete(kind, 'argocd', metadata.name);
    });
  };
  return { as: `--kubeconfig=${kubeconfig}`, grant };
}

describe('stored diffs', () => {
  scenario(
    "show an approver what waits, in the command and the dialog, without a Secret's values",
    async (s) => {
      const browser = await launchChromium();
      s.defer(() => browser.close());
      const { as, grant } = await person(s);
      await Promise.all([grant('rollingsync-approver'), s.settle(manifests(s, 'v1'))]);
      const aboutDiffs = () => s.controller.requests().filter((one) => JSON.stringify(one).includes('rolloutdiffs'));
      expect(aboutDiffs(), 'requests without a policy').to.deep.equal([]);

      await setPolicy(s, { steps: [{ match: { env: 'prod' }, approval: true }] });
      await s.annotate(UNDER_POLICY(s).annotations);
      const revision = await s.push(manifests(s, 'v2'));
      await s.rollout({ reason: 'Approval', revision });
      const stored = () => s.client.get('RolloutDiff', 'argocd', `${s.id}-release-2-step-2`);
      const first = await waitFor('the diff', stored);
      const seen = [JSON.stringify(first)];
      const run = async (line: string, env = {}) => {
        const result = await cli(`${line} -n argocd`, { env });
        seen.push(result.stdout, result.stderr);
        return result;
      };

      const [refused, status, unstored, rendered] = await Promise.all([
        run(`${as} diff ${s.id}`),
        run(`${as} status ${s.id}`),
        run(`${as} diff ${s.id} --step 1`),
        run(`diff ${s.id} --step 1 --argocd-repo-server ${stack.description.repoServer}`),
      ]);
      expect(refused).to.include({ code: 1, stdout: '' });
      expect(refused.stderr).to.match(/You may not read diffs.*rollingsync-diff-reader/);
      expect(status.stdout).to.match(/rollingsync diff \S+ --step 2 --release 2 -n argocd\n.*rollingsync approve/);
      expect(unstored.code).to.equal(1);
      expect(unstored.stderr).to.match(/No diff is stored for step 1.*--argocd-repo-server localhost:8081/);
      expect(rendered).to.include({ code: 0, stderr: '' });
      expect(rendered.stdout, 'dev, which has the release already').to.match(/-.*shop:v1\n.*\+.*shop:v2/);

      await withDashboard([`--selector=rollingsync.dev/shard=${s.id}`, as, '-n', 'argocd'], async (url) => {
        const { page, faults } = await visit(browser, url);
        const open = () => page.getByRole('button', { name: 'Approve step 2' }).click();
        const changes = page.getByRole('region', { name: 'Changes' });
        await open();
        await changes.getByText('You may not read diffs').waitFor();
        await page.getByRole('button', { name: 'Cancel' }).click();

        await grant('rollingsync-diff-reader');
        const text = await waitFor('the role', async () => {
          const result = await run(`${as} diff ${s.id}`);
          return result.code === 0 && result.stdout;
        });
        expect(text).to.include('Step 2  1 of 1 Application changed. Resources: 2 changed, 1 pruned');
        expect(text).to.match(/Pruned or recreated:\n +pruned ConfigMap \S+\/prod-legacy/);
        expect(text).to.match(/had this \(!\):\n +changed Deployment \S+\/prod in \S+: spec.replicas\n\n/);
        expect(text).to.match(/\+ +password: \(hidden, new value\)/);

        await open();
        await changes.getByText('1 of 1 Application changed. Resources: 2 changed, 1 pruned').waitFor();
        expect(await changes.getByRole('list', { name: /No earlier step/ }).innerText()).to.include('spec.replicas');
        expect(await changes.getByText('shop:v2').count(), 'folded lines').to.equal(0);
        await changes.locator('summary').click();
        await changes.getByText(MARKUP).waitFor();
        seen.push(await page.content());
        await page.getByRole('dialog').getByRole('button', { name: 'Approve' }).click();
        await s.completed(revision);
        expect(faults).to.deep.equal([]);
      });

      const all = JSON.parse((await run(`${as} diff ${s.id} -o json`)).stdout);
      expect(all.steps).to.deep.equal([{ ...first.diff, source: 'Stored' }]);
      expect(all.missing.map(({ step, reason }) => [step, reason])).to.deep.equal([[1, 'NotStored']]);
      expect(await stored(), 'the diff after the sync').to.deep.equal(first);

      const everything = [...seen, ...s.controller.logs()].join('\n');
      for (const password of PASSWORDS) {
        expect(everything).not.to.include(password).and.not.to.include(btoa(password));
      }
    },
    DEV_AND_PROD,
  );
});
