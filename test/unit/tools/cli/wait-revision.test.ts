import { expect } from 'chai';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveRevision } from '../../../../controller/tools/cli/wait-revision.ts';

const GIT = [{ repoURL: 'https://user:secret@git.example.com/team/shop' }];
const CHART = [{ repoURL: 'https://charts.example.com', chart: 'shop' }];

describe('the name that wait is given for a revision', () => {
  let folder: string, pushed: string, local: string;
  const git = (line: string) =>
    execFileSync('git', `-c user.name=Test -c user.email=test@example.com ${line}`.split(' '), { cwd: folder })
      .toString()
      .trim();
  const resolve = (name: string, sources: object[] = GIT) =>
    resolveRevision(name, sources, folder).catch((error) => error.message);

  before(() => {
    folder = mkdtempSync(join(tmpdir(), 'checkout-'));
    git('init --initial-branch=main');
    git('remote add origin git@git.example.com:team/shop.git');
    [pushed, local] = ['one', 'two'].map((text) => (git(`commit --allow-empty -m ${text}`), git('rev-parse HEAD')));
    for (const branch of ['main', 'stable']) git(`update-ref refs/remotes/origin/${branch} ${pushed}`);
    git(`tag -m release v1.2.0 ${pushed}`);
  });
  after(() => rmSync(folder, { recursive: true }));

  it("is the commit of a tag or a branch, in a checkout of the set's repository", async () => {
    for (const name of ['v1.2.0', 'stable', 'origin/main', 'HEAD~1'])
      expect(await resolve(name), name).to.deep.equal({ revision: pushed });
  });

  it('comes with a warning if the commit has not been pushed', async () => {
    const { revision, warning } = await resolve('HEAD');
    expect(revision).to.equal(local);
    expect(warning).to.include('Has it been pushed?');
  });

  it('stays a chart version in a set that has a chart', async () => {
    expect(await resolve('v1.2.0', [...GIT, ...CHART])).to.deep.equal({ revision: 'v1.2.0' });
  });

  it('is refused if it is ambiguous, unknown, or of another repository', async () => {
    expect(await resolve('main')).to.include(`but refs/remotes/origin/main is ${pushed.slice(0, 7)}`);
    for (const name of ['nothing', '--all', 'HEAD~1..HEAD']) expect(await resolve(name)).to.include('no such branch');
    expect(await resolve('1.x', CHART)).to.include('an exact chart version');
    const other = await resolve('HEAD', [{ repoURL: `${GIT[0].repoURL}-config` }]);
    expect(other).to.include('not a Git checkout of').and.not.include('secret');
  });
});
