import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as lists from '../../../controller/api/reasons.ts';
import { SortedMap } from '../../../controller/lib/sorted-map.ts';
import { reportOf } from '../../../controller/rollout/status/report.ts';
import { PROJECT_ROOT } from '../../../hack/stack/run.ts';

/** The section for the reasons that only a condition or an Event has, and that reasons.ts therefore does not list. */
const CONDITIONS_AND_EVENTS = 'Conditions and Events';

const reasons = new Set<string>(Object.values(lists).flat());

/** The text under each heading of one level. */
function under(marks: string, text: string) {
  return text
    .split(new RegExp(`^${marks} `, 'm'))
    .slice(1)
    .map((part) => ({ heading: part.slice(0, part.indexOf('\n')), text: part }));
}

/** An entry is a third-level heading of one word. */
const entries = under('##', readFileSync(join(PROJECT_ROOT, 'docs/troubleshooting.md'), 'utf8')).flatMap((section) =>
  under('###', section.text)
    .filter(({ heading }) => !heading.includes(' '))
    .map(({ heading, text }) => ({ reason: heading, text, section: section.heading })),
);

/** Every word that the controller has in quotes, and the reasons that it puts together for a failed write. */
function wordsOfController() {
  const folder = join(PROJECT_ROOT, 'controller');
  const quoted = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').match(/(?<=')\w+(?=')/g) ?? []);
  const findings = {
    config: { steps: [] },
    diff: { errors: [], invalid: SortedMap.from() },
    warnings: [],
    unselected: [],
  };
  const composed = (['create', 'update', 'delete'] as const).map(
    (kind) => reportOf(findings as never, { kind, message: '' }).fault?.reason,
  );
  return new Set([...quoted, ...composed]);
}

describe('docs/troubleshooting.md', () => {
  it('has exactly one entry for each reason', () => {
    const named = entries.map(({ reason }) => reason);
    const missing = [...reasons].filter((reason) => !named.includes(reason));
    const repeated = named.filter((reason, index) => named.indexOf(reason) !== index);

    expect({ missing, repeated }).to.deep.equal({ missing: [], repeated: [] });
  });

  for (const part of ['Meaning', 'What to do']) {
    it(`has the part "${part}" in each entry`, () => {
      const filled = new RegExp(`^\\*\\*${part}:\\*\\* \\S`, 'm');

      expect(entries.filter(({ text }) => !filled.test(text)).map(({ reason }) => reason)).to.deep.equal([]);
    });
  }

  it('has no entry for a reason that does not exist', () => {
    const words = wordsOfController();
    const unknown = entries.filter(
      ({ reason, section }) => !(section === CONDITIONS_AND_EVENTS ? words : reasons).has(reason),
    );

    expect(unknown.map(({ reason }) => reason)).to.deep.equal([]);
  });
});
