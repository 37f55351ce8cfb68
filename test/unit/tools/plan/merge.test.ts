import { expect } from 'chai';
import { rejects } from 'node:assert/strict';
import { plan } from '../../../../controller/tools/cli/plan.ts';
import { Merge } from '../../../../controller/tools/plan/merge.ts';

const [SHOP, VALUES] = ['https://git.example.com/shop.git', 'https://git.example.com/values.git'];
const BRANCHES = { main: 'm', prod: 'm', topic: 't' };
const ref = (revision, repoURL = SHOP, chart?) => ({ repoURL, revision, chart, project: '' });

async function resolve({ revision }) {
  const commit = BRANCHES[revision.replace('refs/heads/', '')] ?? { HEAD: 'm', '': 'm', v1: 'm' }[revision];
  if (!commit) throw new Error(`no ${revision}`);
  return commit;
}

async function after(request, tracked) {
  const merge = new Merge(resolve);
  const unread = await merge.aim(request, tracked);
  return [...(await Promise.all(tracked.map((one) => merge.after(one)))), ...unread].join(' ');
}

describe('what a merge moves', () => {
  it('moves the branch and HEAD, but no tag at the same commit, and no chart', async () => {
    const tracked = [ref('main'), ref(''), ref('v1'), ref('v1', 'https://charts.example.com', 'shop')];
    expect(await after({ revisions: ['topic'] }, tracked)).to.equal('t t m m');
  });

  it('asks which branch, if there are several, though they are at one commit', async () => {
    const tracked = [ref('main'), ref('prod')];
    await rejects(after({ revisions: ['topic'] }, tracked), /several branches .* \(main, prod\): say with --base/);
    expect(await after({ revisions: ['topic'], base: 'prod' }, tracked)).to.equal('m t');
    await rejects(after({ revisions: ['topic'], base: 'prd' }, tracked), /--base: no prd/);
  });

  it('asks which repository, if there are several', async () => {
    const tracked = [ref('main'), ref('main', VALUES)];
    await rejects(after({ revisions: ['topic'] }, tracked), /several Git repositories .* --revision URL=topic/);
    const revisions = ['https://git.example.com/values=topic', 'git@example.com:other=topic'];
    expect(await after({ revisions }, tracked)).to.equal('m t git@example.com:other');
    await rejects(after({ revisions: [`${SHOP}=`] }, tracked), /names no revision/);
    await rejects(after({ revisions: [`${SHOP}=topic`, `${SHOP}=main`] }, tracked), /names two revisions/);
  });

  it('refuses options that would have no effect', async () => {
    await rejects(plan({ revision: ['topic'] }), /--revision needs --diff/);
    await rejects(plan({ output: 'markdown' }), /-o markdown needs --diff/);
    await rejects(plan({ diff: true }), /--diff needs --argocd-repo-server/);
  });
});
