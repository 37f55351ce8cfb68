/** The unified diff of one resource, and its lines in a form that can be recognised in another Application. */
import { structuredPatch, type StructuredPatchHunk } from 'diff';
import { createHash } from 'node:crypto';
import type { Edit, ResourceText } from './comparison.ts';
import { NEW_HASH } from './hidden.ts';
import type { OwnWords } from './own-words.ts';
import { fieldOf, keyOf, linesOf, type YamlLine } from './yaml-lines.ts';

/** Finding the shortest diff takes quadratic time. Beyond so many changed lines, the whole resource is shown as replaced. */
const MAX_EDIT_LENGTH = 2000;

interface ChangedLine {
  index: number;
  added: boolean;
  line: YamlLine;
}

/** `before` and `after` are YAML, or empty. Their confidential values are already hidden. */
export function resourceText(subject: string, before: string, after: string, words: OwnWords): ResourceText {
  const [olds, nexts] = [linesOf(before), linesOf(after)];
  const lines: string[] = [];
  const changed: ChangedLine[] = [];
  for (const hunk of hunksOf(before, after)) {
    let [oldAt, newAt] = [hunk.oldStart - 1, hunk.newStart - 1];
    const place = fieldOf((nexts[newAt] ?? olds[oldAt])?.parent);
    lines.push(`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@ ${place}`.trimEnd());
    for (const text of hunk.lines) {
      const [added, removed] = [text.startsWith('+'), text.startsWith('-')];
      const line = added ? nexts[newAt] : olds[oldAt];
      if (line && (added || removed)) changed.push({ index: lines.length, added, line });
      if (!added) oldAt++;
      if (!removed) newAt++;
      lines.push(text);
    }
  }
  const facts = new Facts(subject, words);
  // Where a list loses more items than it gains, there is no telling which of them were replaced.
  const gained = new Map<string, number>();
  for (const { added, line } of changed) {
    const slot = facts.slot(line);
    gained.set(slot, (gained.get(slot) ?? 0) + (added ? 1 : -1));
  }
  const edits = changed
    .filter(({ added, line }) => (added ? !line.text.includes(NEW_HASH) : (gained.get(facts.slot(line)) ?? 0) < 0))
    .map(({ index, added, line }): Edit => {
      // What matters about a pruned resource is that it goes, and not which lines it had.
      const known = added ? facts.present(line) : after ? facts.removed(line) : [hash('pruned', subject)];
      return { line: index, field: fieldOf(line), facts: known };
    });
  const fingerprint = hash(subject, changed.map(({ added, line }) => `${added} ${facts.general(line)}`).join());
  return { subject, lines, edits, fingerprint };
}

/** The facts of all of a resource's lines. */
export function factsOf(subject: string, yaml: string, words: OwnWords): string[] {
  const facts = new Facts(subject, words);
  return linesOf(yaml).flatMap((line) => facts.present(line));
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  const patch = before && after ? structuredPatch('', '', before, after, '', '', options) : undefined;
  if (patch) return patch.hunks;
  const marked = (mark: string, yaml: string): string[] =>
    yaml
      .split('\n')
      .slice(0, -1)
      .map((line) => mark + line);
  const [removed, added] = [marked('-', before), marked('+', after)];
  const ranges = {
    oldStart: before ? 1 : 0,
    oldLines: removed.length,
    newStart: after ? 1 : 0,
    newLines: added.length,
  };
  return [{ ...ranges, lines: removed.concat(added) }];
}

class Facts {
  private readonly places = new Map<YamlLine, string>();

  constructor(
    private readonly subject: string,
    private readonly words: OwnWords,
  ) {}

  /** The line as it is, and without the Application's own words: the image `shop` may be named like one namespace. */
  present(line: YamlLine): string[] {
    return [...new Set([hash(this.place(line.parent), line.text), this.general(line)])];
  }

  general(line: YamlLine): string {
    const isName = /^(- )?name: /.test(line.text);
    return hash(this.place(line.parent), isName ? this.words.stem(line.text) : this.words.general(line.text));
  }

  /** A field is removed in the same way whatever its value was. */
  removed(line: YamlLine): string[] {
    return (keyOf(line) ? [this.slot(line)] : this.present(line)).map((fact) => `-${fact}`);
  }

  /** Equal for the old and the new value of a field. */
  slot(line: YamlLine): string {
    return hash(this.place(line.parent), keyOf(line));
  }

  private place(line: YamlLine | undefined): string {
    if (!line) return this.subject;
    const place = this.places.get(line) ?? hash(this.place(line.parent), this.words.stem(line.text));
    this.places.set(line, place);
    return place;
  }
}

function hash(place: string, text: string): string {
  return createHash('sha256').update(`${place}\n${text}`).digest('base64url').slice(0, 16);
}
