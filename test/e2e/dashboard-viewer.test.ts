import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { json } from './cli-process.ts';
import { launchChromium, visit, withDashboard } from './dashboard-browser.ts';
import { scenario, stack, waitFor } from './harness/index.ts';
import { steer } from './policy/steering.ts';

describe('the shipped roles for people', () => {
  scenario('give a viewer neither buttons nor the names of clusters, and an approver buttons', async (s) => {
    const browser = await launchChromium();
    s.defer(() => browser.close());
    s.files.environments = ['dev'];
    await s.settle();
    const name = `${s.id}-viewer`;
    const { kubeconfig, username } = await stack.createUser(name, s.id);
    const grant = async (role: string, rules: object[]) => {
      const metadata = { name: `${name}-${role}`, namespace: 'argocd' };
      await s.client.apply({ kind: 'Role', metadata, rules });
      const subjects = [{ kind: 'ServiceAccount', name, namespace: s.id }];
      await s.client.apply({ kind: 'RoleBinding', metadata, roleRef: { kind: 'Role', name: metadata.name }, subjects });
      s.defer(async () => {
        for (const kind of ['Role', 'RoleBinding'] as const) await s.client.delete(kind, 'argocd', metadata.name);
      });
    };
    const roles = parseAllDocuments(readFileSync('config/base/user-roles.yaml', 'utf8'));
    const [viewer, approver] = roles.map((role) => role.toJS().rules);
    const as = `--kubeconfig=${kubeconfig}`;
    /** What the dashboard offers, once the API server has answered its question. */
    const buttons = async (expected: number) =>
      withDashboard([`--selector=rollingsync.dev/shard=${s.id}`, as, '-n', 'argocd'], async (url) => {
        const { page } = await visit(browser, url);
        await page.getByText('Timeline of release 1').waitFor();
        const pause = page.getByRole('button', { name: 'Pause' });
        if (expected > 0) return pause.waitFor();
        await steer(s, 'hold', '--cluster=in-cluster');
        await page.getByRole('list', { name: 'Notices' }).getByText('in-cluster').first().waitFor();
        expect(await page.getByRole('button', { name: /Pause|Lift|Roll back/ }).count()).to.equal(0);
      });

    await grant('viewer', viewer);
    const seen = await waitFor('the role', () => json(`${as} -n argocd status ${s.id}`));
    expect(seen.applications[0]).not.to.have.property('clusterName');
    expect(seen.warnings).to.deep.equal([]);
    expect((await json(`status ${s.id}`)).applications[0]).to.include({ clusterName: 'in-cluster' });
    await buttons(0);
    await grant('approver', approver);
    await buttons(1);

    const may = async (verb: string, resource: string) => {
      const resourceAttributes = { verb, resource, group: 'rollingsync.dev', namespace: 'argocd' };
      const review = { spec: { user: username, resourceAttributes } };
      return (await s.client.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).status
        .allowed;
    };
    expect([await may('patch', 'lanerollouts'), await may('get', 'releasesnapshots')]).to.eql([true, false]);
  });
});
