/** The globs of a sync window: `*` (which crosses slashes and dots), `?`, `[a-c]`, `[!abc]`, `{a,b}` and `\`. */
import { re2 } from './on-demand.ts';

const TOKEN = /\\(.?)|\[(!?)((?:\\.|[^\]\\])+)\]|\*+|./gsu;

/** As in Argo CD, a malformed pattern matches nothing. */
export function globOf(pattern: string): (text: string) => boolean {
  if (pattern === '*') return () => true;
  if (!/[*?[{\\]/.test(pattern)) return (text) => text === pattern;
  try {
    const expression = re2().compile(expressionOf(pattern), re2().DOTALL);
    return (text) => expression.matches(text);
  } catch {
    return () => false;
  }
}

function expressionOf(pattern: string): string {
  let depth = 0;
  const translate = (token: string, escaped?: string, negated?: string, members?: string): string => {
    if (members) return `[${negated ? '^' : ''}${classOf(members)}]`;
    if (token.startsWith('*')) return '.*';
    if (token === '?') return '.';
    if (token === '[') throw new Error('unclosed [');
    if (token === '{') depth++;
    else if (token === '}' && depth > 0) depth--;
    else return token === ',' && depth > 0 ? '|' : literal(escaped ?? token);
    return token === '{' ? '(?:' : ')';
  };
  const expression = pattern.replace(TOKEN, translate);
  return expression + ')'.repeat(depth);
}

/** A class is one range or a list of characters, never both. */
function classOf(members: string): string {
  const [, from, to, rest] = /^(.)-(.?)(.*)$/su.exec(members) ?? [];
  if (rest || to === '') throw new Error('a range needs two ends, and must be alone in its class');
  return from && to ? `${literal(from)}-${literal(to)}` : literal(members.replace(/\\(.)/gsu, '$1'));
}

function literal(text: string): string {
  return text.replace(/\W/gu, (character) => `\\x{${(character.codePointAt(0) ?? 0).toString(16)}}`);
}
