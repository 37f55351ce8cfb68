/** Plays random scripts until one breaks a guarantee, and shrinks that one. */
import fc from 'fast-check';
import type { Violation } from './guarantees.ts';
import { play, type Script } from './play.ts';
import { scriptsOf } from './scripts.ts';

export interface Search {
  seed: number;
  runs: number;
  shrink?: boolean;
  /** Only a violation whose words contain this counts. */
  only?: string;
  /** The kinds of script to play, if not all. */
  kinds?: string[];
  /** Fields that every script's setup gets, so that rare features meet. */
  setup?: Partial<Script['setup']>;
}

export interface Finding extends Violation {
  run: number;
  report: string;
}

export async function search({
  seed,
  runs,
  shrink = true,
  only = '',
  kinds,
  setup,
}: Search): Promise<Finding | undefined> {
  let broken: string | undefined;
  const scripts = scriptsOf(kinds).map((script) => ({ ...script, setup: { ...script.setup, ...setup } }));
  const holds = fc.asyncProperty(scripts, async (script) => {
    const { violation } = (await play(script)).guarantees;
    if (!violation || !`${violation.guarantee}: ${violation.message}`.includes(only)) return true;
    // While shrinking, only the guarantee that broke first counts.
    broken ??= violation.guarantee;
    return violation.guarantee !== broken;
  });
  const result = await fc.check(holds, { seed, numRuns: runs, endOnFailure: !shrink, unbiased: true });
  if (!result.failed) return undefined;
  if (!broken) throw result.errorInstance;
  const [script] = result.counterexample;
  const simulation = await play(script);
  return { ...simulation.guarantees.violation, run: result.numRuns, report: reportOf(script, simulation) };
}

export async function replay(script: Script) {
  const { clock, guarantees } = await play(script);
  return { violation: guarantees.violation, story: clock.story() };
}

function reportOf(script: Script, { clock }) {
  return `${clock.story()}\n\nTo play it again: npm run simulate -- --replay '${JSON.stringify(script)}'`;
}
