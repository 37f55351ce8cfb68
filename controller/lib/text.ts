/** Text for statuses and messages. */

const MESSAGE_LIMIT = 400;

/**
 * Makes another program's message fit for a status: one line, of bounded length, and without credentials in its URLs.
 */
export function excerpt(message: string): string {
  const half = MESSAGE_LIMIT / 2;
  const line = message
    .replace(/:\/\/[^/\s@]{1,2000}@/g, '://')
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > MESSAGE_LIMIT ? `${line.slice(0, half)} … ${line.slice(-half)}` : line;
}

/** `a, b, c and 7 more`. With `count`, `names` need only be the first of so many. */
export function formatList(names: string[], most = 3, count = names.length): string {
  const shown = names.slice(0, most).join(', ');
  return count > most ? `${shown} and ${count - most} more` : shown;
}

/** The first few names of a map that may be large. */
export function formatNames(map: { size: number; names(count: number): string[] }): string {
  return formatList(map.names(3), 3, map.size);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Control characters drive a terminal, and direction marks reorder what a terminal or a page shows. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, '0')}` : `\\x${code.padStart(2, '0')}`;
  });
}
