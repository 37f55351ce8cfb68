/** A resource as YAML, and where each of its lines is within the resource. */
import { stringify, type Pair } from 'yaml';
import type { Json } from '../lib/json.ts';

export interface YamlLine {
  /** Without its indentation. */
  text: string;
  parent?: YamlLine;
}

/** Keys are sorted, but `name` comes first, so that the first line of a list's item says which item it is. */
export function yamlOf(value: Json): string {
  const rank = ({ key }: Pair): string => (String(key) === 'name' ? '' : String(key));
  const sortMapEntries = (a: Pair, b: Pair): number => (rank(a) < rank(b) ? -1 : 1);
  const options = { lineWidth: 0, blockQuote: 'literal', aliasDuplicateObjects: false, compat: 'yaml-1.1' } as const;
  return stringify(value, { ...options, sortMapEntries });
}

/** A line's parent is the nearest line above it that is indented less. That also holds in a file within a ConfigMap. */
export function linesOf(yaml: string): YamlLine[] {
  const open: { indent: number; line: YamlLine }[] = [];
  return yaml
    .split('\n')
    .slice(0, -1)
    .map((whole) => {
      const text = whole.trimStart();
      const indent = text ? whole.length - text.length : Infinity;
      while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
      const line = { text, parent: open.at(-1)?.line };
      open.push({ indent, line });
      return line;
    });
}

/** The key of `key: value`, `key = value` or `- --flag=value`. Empty for any other line, such as a list's `- name: web`. */
export function keyOf({ text }: YamlLine): string {
  return (text.startsWith('- ') ? /^- ([^\s=:]{1,200})=/ : /^(\S{1,200}?) ?(?::(?: |$)|=)/).exec(text)?.[1] ?? '';
}

/** Such as `spec.containers[web].image`. */
export function fieldOf(line: YamlLine | undefined): string {
  if (!line) return '';
  const [above, key] = [fieldOf(line.parent), keyOf(line)];
  if (line.text.startsWith('- ')) return `${above}[${/^- name: (.{1,63})$/.exec(line.text)?.[1] ?? key}]`;
  return [above, key].filter(Boolean).join('.');
}
