import { expect } from 'chai';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Ancestry } from '../../../../controller/tools/cli/wait-ancestry.ts';

describe('the revisions that contain a commit', () => {
  let home: string, repoURL: string, older: string, ours: string, newer: string, sibling: string;
  const git = (line: string) =>
    execFileSync('git', `-c user.name=Test -c user.email=test@example.com ${line}`.split(' '), {
      cwd: home,
      stdio: 'pipe',
    })
      .toString()
      .trim();
  const commit = (text: string) => (git(`-C origin commit --allow-empty -m ${text}`), git('-C origin rev-parse HEAD'));
  async function lookUp(folder: string, url = repoURL) {
    const ancestry = new Ancestry(ours.slice(0, 7), join(home, folder));
    await ancestry.lookUp([older, newer, sibling].map((revision) => ({ repoURL: url, revision })));
    return [[...ancestry.containing], ancestry.isIncomplete];
  }

  before(() => {
    home = mkdtempSync(join(tmpdir(), 'ancestry-'));
    repoURL = `file://${home}/origin`;
    git('init --initial-branch=main origin');
    [older, ours] = [commit('older'), commit('ours')];
    git(`clone --depth=1 ${repoURL} shallow`);
    newer = commit('newer');
    git(`-C origin checkout -b other ${older}`);
    sibling = commit('sibling');
  });
  after(() => rmSync(home, { recursive: true }));

  it('are found from a shallow checkout that has never seen them, which is left as it is', async () => {
    expect(await lookUp('shallow')).to.eql([[newer], false]);
    expect(() => git(`-C shallow cat-file -e ${newer}`)).to.throw();
  });

  it('are found without a checkout', async () => {
    expect(await lookUp('.')).to.eql([[newer], false]);
  });

  it("stay unknown if the repository can't be read, and its URL runs no command", async () => {
    for (const url of [`${repoURL}-gone`, `ext::touch ${home}/ran`, `--upload-pack=touch ${home}/ran`]) {
      expect(await lookUp('.', url)).to.eql([[], true]);
    }
    expect(existsSync(join(home, 'ran'))).to.equal(false);
  });
});
