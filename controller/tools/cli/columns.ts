/** Fits text into terminal columns. It is apart from text.ts so that only the commands that need the libraries load them. */
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { printable, textOf, type Line, type Span } from './text.ts';

/** In terminal columns: a wide character, such as `日`, takes two. */
export function widthOf(line: Line): number {
  return line.reduce((width, span) => width + stringWidth(textOf(span)), 0);
}

/** Aligns cells in columns. A row's last cell takes no part in its column's width, and an empty column takes no room. */
export function table(rows: (Span | Line)[][], gap = 2): Line[] {
  const cells = rows.map((row) => row.map((cell) => [cell].flat()));
  const widths: number[] = [];
  for (const row of cells) {
    row.slice(0, -1).forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  }
  return cells.map((row) =>
    row.flatMap((cell, column) => {
      const width = column < row.length - 1 ? (widths[column] ?? 0) : 0;
      return width > 0 ? [...cell, ' '.repeat(width - widthOf(cell) + gap)] : cell;
    }),
  );
}

/** A command at the end of a message stays on a line of its own, so that it can be copied. */
export function wrap(message: string, width: number): string[] {
  // Escaping comes first, because it makes the text longer, and the libraries would obey an escape sequence.
  const text = printable(message);
  if (stringWidth(text) <= width) return [text];
  const [, prose = text, command] = /^(.*?:) ((?:kubectl|argocd|rollingsync) [^.]*(?:\.\S[^.]*)*)$/s.exec(text) ?? [];
  const lines = wrapAnsi(prose, width).split('\n');
  return command ? [...lines, `  ${command}`] : lines;
}

/** For text that someone else wrote, in which nothing may be set apart as a command. */
export function wrapText(text: string, width: number): string[] {
  return wrapAnsi(printable(text), width, { hard: true }).split('\n');
}
