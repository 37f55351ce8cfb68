/** Writes Markdown. The tables are not padded, so that a new flag or field changes one line. */

export function code(text: string): string {
  return `\`${text}\``;
}

/** A description from a definition, which is plain text, as a Markdown sentence. */
export function sentence(text: string): string {
  const escaped = text.replace(/[\\`*_<[]/g, '\\$&');
  return `${escaped.charAt(0).toUpperCase()}${escaped.slice(1)}${escaped.endsWith('.') ? '' : '.'}`;
}

/** A column that is empty in every row is left out. */
export function table(titles: string[], rows: string[][]): string {
  const isUsed = (_: string, column: number): boolean => rows.some((row) => row[column]);
  const line = (cells: string[]): string =>
    `| ${cells
      .filter(isUsed)
      .map((cell) => cell.replaceAll('|', '\\|'))
      .join(' | ')} |`;
  return [titles, titles.map(() => '---'), ...rows].map(line).join('\n');
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
