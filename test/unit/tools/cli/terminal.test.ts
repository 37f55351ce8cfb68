import { expect } from 'chai';
import { table, wrap } from '../../../../controller/tools/cli/columns.ts';
import { complete } from '../../../../controller/tools/cli/completion.ts';
import { controlCommands } from '../../../../controller/tools/cli/control-commands.ts';
import { planCommand } from '../../../../controller/tools/cli/plan-command.ts';
import { Screen } from '../../../../controller/tools/cli/screen.ts';
import { statusTable } from '../../../../controller/tools/cli/status-table.ts';
import { statusTree } from '../../../../controller/tools/cli/status-tree.ts';
import { elapsed, paint, wantsColour } from '../../../../controller/tools/cli/text.ts';
import { child, counts, NEW, standingsOf, START, viewWith } from '../view/fixtures.ts';

const page = { now: Date.parse(START) + 90_000, width: 100, rowsPerStep: 10 };

describe('the terminal', () => {
  it('shows text from the cluster as text, with colour on too', () => {
    const evil = '\x1b]0;title\x07\r\n\x9b2J\u202e';
    const view = viewWith({
      message: evil,
      policy: evil,
      warnings: [{ message: evil }],
      holds: [{ cluster: evil, by: evil }],
    });
    const shown = paint(statusTree(view, page), true).replaceAll(new RegExp(`${'\x1b'}\\[\\d+m|\n`, 'g'), '');
    expect(shown).to.include(String.raw`\x1b]0;title\x07\x0d\x0a\x9b2J\u202e`);
    expect(shown).not.to.match(/[\p{Cc}\u202e]/u);
  });

  it('folds a large step to its failures and counts, and shows one failure in the bar', () => {
    const fleet = Array.from({ length: 999 }, (_, index) => child(`ok-${index}`, 'dev', { revision: NEW }));
    const steps = [counts(1, { total: 1000, passed: 999, failed: 1, maxUpdate: 1000 }), counts(2, { total: 0 })];
    const view = viewWith(
      { steps, standings: standingsOf(...fleet.map(({ name }) => `${name} 1 Passed`), 'zz 1 Degraded') },
      [...fleet, child('zz', 'dev', { revision: NEW, health: 'Degraded' })],
    );
    const shown = paint(statusTree(view, page), false);
    expect(shown).to.match(
      /█{11}╳ +999\/1000 .*\n│ {2}├─ ✖ zz +Degraded +runs b{7} .*\n│ {2}└─ 999 more: 999 Passed\n/,
    );
    expect(statusTree(view, { ...page, rowsPerStep: Infinity })).to.have.length.above(1000);
  });

  it('puts a misspelt step of the policy on top, and in the table', () => {
    const view = viewWith({
      warnings: [
        { reason: 'Drifted', message: 'Drift.' },
        { reason: 'MisspeltPolicyStep', message: 'Did you mean prod?' },
      ],
    });
    expect(paint(statusTree(view, page), false)).to.match(
      /^.*\n.*\n\nWarning: Did you mean prod\?\n\nRelease 2[^]*\n\n! Drifted: Drift.\n$/,
    );
    expect(paint(statusTable([view], page.now, false), false)).to.include('Syncing,MisspeltPolicyStep');
    const held = { ...view, holds: [{ cluster: 'west' }] };
    expect(paint(statusTable([held], page.now, false), false)).to.include('Held');
  });

  it('uses colour only on a terminal, and never under NO_COLOR', () => {
    expect(wantsColour({ isTTY: true }, {})).to.equal(true);
    expect(wantsColour({}, {})).to.equal(false);
    expect(wantsColour({ isTTY: true }, { NO_COLOR: '1', FORCE_COLOR: '1' })).to.equal(false);
  });

  it('keeps a command whole when it wraps a message', () => {
    expect(wrap('It failed. Sync it again: argocd app sync a.b --revision 1.2', 16)).to.deep.equal([
      'It failed. Sync',
      'it again:',
      '  argocd app sync a.b --revision 1.2',
    ]);
  });

  it('aligns wide characters, combining marks and escaped text in columns', () => {
    const rows = ['日本語', 'e\u0301', '🚀', '\x07', 'abcdef'].map((name) => [name, '|']);
    expect(paint(table(rows), false)).to.equal('日本語  |\ne\u0301       |\n🚀      |\n\\x07    |\nabcdef  |\n');
  });

  it('wraps by columns, and counts an escape sequence as the text that it is shown as', () => {
    expect(wrap('日本語 日本語 ab', 9)).to.deep.equal(['日本語', '日本語 ab']);
    expect(wrap('\x1b[31mred a\nb', 12)).to.deep.equal(['\\x1b[31mred', 'a\\x0ab']);
  });

  it('cuts a line at the edge of the screen, and never through a character', () => {
    const writes = [];
    new Screen({ rows: 4, columns: 6, write: (text) => writes.push(text) }).draw([['日本語です'], ['a🚀🚀🚀']]);
    expect(writes[0]).to.include('K日本…\n').and.include('Ka🚀🚀…\n');
  });

  it('gives a time in its two largest units', () => {
    expect([0, 59, 60, 3601, 3725, 90_061].map((seconds) => elapsed(0, seconds * 1000)).join(' ')).to.equal(
      '0s 59s 1m 1h 1h2m 1d1h',
    );
  });

  it('redraws only what fits the screen, and only when it has changed', () => {
    const writes = [];
    const screen = new Screen({ rows: 4, columns: 20, write: (text) => writes.push(text) });
    const lines = ['a', 'b', 'c', 'd', 'e'].map((text) => [text]);
    for (const frame of [lines, lines, [['z'.repeat(30)]]]) screen.draw(frame);
    expect(writes).to.have.length(2);
    expect(writes[0]).to.include('3 more lines').and.not.include('c');
    expect(writes[1])
      .to.include('\x1b[3A')
      .and.include(`K${'z'.repeat(19)}…\n`);
  });

  it('completes commands, flags, choices and files', async () => {
    const program = { commands: [...controlCommands(), planCommand()] };
    const answer = async (line) => (await complete(program, line.split(' '))).replace(/\t.*/g, '').trim().split('\n');
    expect(await answer('re')).to.deep.equal(['resume', 'retry', 'redeploy', ':4']);
    expect(await answer('approve -n argocd shop --de')).to.deep.equal(['--deletions', ':4']);
    expect(await answer('plan --output=')).to.deep.equal(['json', 'yaml', 'markdown', ':4']);
    expect(await answer('plan -f ')).to.deep.equal([':0']);
  });
});
