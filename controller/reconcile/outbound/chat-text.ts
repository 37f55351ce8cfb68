/** Keeps text from being read as markup by Slack, or by a chat that takes Slack's JSON. */
import { printable } from '../../lib/text.ts';

const ZERO_WIDTH_SPACE = '\u200b';

/** The marks in `@here`, `https://`, `example.com` and `[text](address)`, which chats turn into mentions and links unasked. */
const MARKS = /@(?=[^\s\u200b])|:(?=\/)|\.(?=\p{L})|\](?=\()/gu;

/** Slack reads `<…>` as a link or a mention even with `mrkdwn` off. */
export function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/**
 * Wherever the message has one of `quoted`, that mentions nobody, links to nothing, and can't begin a line that seems to be
 * ours. The links in the rest of the message still work.
 */
export function withoutMarkup(message: string, quoted: string[]): string {
  const longestFirst = [...new Set(quoted)].sort((a, b) => b.length - a.length);
  return longestFirst.reduce((text, part) => text.replaceAll(part, () => plain(part)), message);
}

function plain(text: string): string {
  return printable(text.replace(/\s+/g, ' ')).replace(MARKS, `$&${ZERO_WIDTH_SPACE}`);
}
