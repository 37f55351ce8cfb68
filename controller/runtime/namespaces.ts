import { globOf } from '../lib/glob.ts';
import { re2 } from '../lib/on-demand.ts';

/** Whether sets in a namespace are ours. Each pattern is a glob, or a regular expression between slashes. */
export function namespaceFilter(home: string, patterns: string[]): (namespace: string) => boolean {
  const tests = patterns.map((pattern) => {
    const expression = /^\/(.*)\/$/.exec(pattern)?.[1];
    if (expression === undefined) return globOf(pattern);
    const compiled = re2().compile(expression);
    return (namespace: string) => compiled.matcher(namespace).find();
  });
  return (namespace) => namespace === home || tests.some((test) => test(namespace));
}
