/** Why a source could not be rendered, without the confidential values that Helm, Kustomize and their parsers quote. */
import { withoutCredentials, type Repository } from './credentials.ts';
import { REDACTED } from './repository-url.ts';

const MAX_CAUSE = 600;

const QUOTATIONS: [RegExp, string][] = [
  // A command line has the values of `--set`.
  [/`(\S+ \S+) .*` failed/s, '$1 failed'],
  // From where a manifest or a part of it is printed, as JSON, YAML or a Go value, nothing is kept.
  [/(\{\s*\\*"|\bmap\[|\[\]interface|\b(?:stringData|data)\\*"?:\s|&?\w+\.\w+\{).*/s, REDACTED],
  // Kustomize prints a generator's literals, and the lines of its env files.
  [/(loading KV pairs: (?:literal sources|env source files|file sources)?).*/s, `$1 ${REDACTED}`],
  [/(?<=\w=)[^\s,\]]+/g, REDACTED],
  // The YAML parser quotes the value at fault.
  [/`.*`/s, REDACTED],
  [/(unknown anchor|cannot unmarshal number|invalid value:?) \S+/gi, `$1 ${REDACTED}`],
  // So do a chart's schema and Go's conversions.
  [/'.*' (does not match pattern|is not valid)/g, `${REDACTED} $1`],
  [/parsing "(?:[^"\\]|\\.)*"/g, `parsing ${REDACTED}`],
];

export function causeOf(message: string, repositories: Repository[]): string {
  const plain = repositories.reduce(withoutCredentials, message).replace(/rpc error: code = \w+ desc = /g, '');
  // The patterns take quadratic time on a hostile text. Cutting it first could separate a command line from its end.
  const bounded = plain.length > 20_000 ? `${plain.slice(0, 200).replace(/`.*/s, '')}…` : plain;
  const line = QUOTATIONS.reduce((text, [pattern, shown]) => text.replace(pattern, shown), bounded)
    .replace(/\s*Use --debug flag.*/, '')
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > MAX_CAUSE ? `${line.slice(0, MAX_CAUSE)}…` : line;
}

/** Argo CD's own messages quote the same tools when it can't render an Application. */
export function withoutQuotedValues(message: string): string {
  return /generat\w+ manifest|manifest generation/i.test(message) ? causeOf(message, []) : message;
}
