/** Lines for a terminal. A line is made of spans, and only `paint` turns it into output, so all text gets escaped. */
import { printable } from '../../lib/text.ts';

export { counted, printable } from '../../lib/text.ts';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Style = keyof typeof CODES;
export type Span = string | { text: string; style: Style };
export type Line = Span[];

export function styled(style: Style | undefined, text: string): Span {
  return style ? { text, style } : text;
}

export const textOf = (span: Span): string => printable(typeof span === 'string' ? span : span.text);

export function paint(lines: Line[], colour: boolean): string {
  const painted = (span: Span): string =>
    colour && typeof span !== 'string' && span.text ? `\x1b[${CODES[span.style]}m${textOf(span)}\x1b[0m` : textOf(span);
  return lines.map((line) => `${line.map(painted).join('').trimEnd()}\n`).join('');
}

export function wantsColour({ isTTY }: { isTTY?: boolean }, env: NodeJS.ProcessEnv): boolean {
  if (env.NO_COLOR) return false;
  return env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : isTTY === true && env.TERM !== 'dumb';
}

/** Draws a tree of two levels. A leaf may take several lines. */
export function tree(branches: { head: Line; leaves: Line[][] }[]): Line[] {
  const hang = (nodes: Line[][]): Line[] =>
    nodes.flatMap((lines, index) => {
      const [joint, stem] = index === nodes.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      return lines.map((line, at) => [styled('dim', at === 0 ? joint : stem), ...line]);
    });
  return hang(branches.map(({ head, leaves }) => [head, ...hang(leaves)]));
}

export function heading(...titles: string[]): Span[] {
  return titles.map((title) => styled('bold', title));
}

/** `45s`, `3m20s`, `5h3m`, `12d4h`. */
export function elapsed(from: string | number, to: string | number): string {
  const seconds = Math.max(0, Math.round((new Date(to).getTime() - new Date(from).getTime()) / 1000));
  const parts = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const first = parts.findIndex((part) => part > 0);
  if (first < 0) return '0s';
  return parts.map((part, unit) => (part > 0 && unit <= first + 1 ? `${part}${'dhms'.charAt(unit)}` : '')).join('');
}
