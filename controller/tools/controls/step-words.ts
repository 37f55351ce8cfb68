/** How steps are named in answers, in the status and on the page. */
import type { StepStatus } from '../../api/rollout.ts';

/** `1-3,5`. */
export function rangesText(numbers: number[]): string {
  const sorted = numbers.toSorted((a, b) => a - b);
  const starts = sorted.filter((number) => !sorted.includes(number - 1));
  const ends = sorted.filter((number) => !sorted.includes(number + 1));
  return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join();
}

/** `step 2`, or `steps 1-3`. */
export function stepsText(steps: number[]): string {
  return `step${steps.length === 1 ? '' : 's'} ${rangesText(steps)}`;
}

/** What `rollback --to` does, last step first: `step 3 runs it already, steps 1-2 return from release 7`. */
export function returnsText(steps: Pick<StepStatus, 'step' | 'release'>[], from: number, to: number): string {
  const byRelease = new Map<number | undefined, number[]>();
  for (const { step, release } of steps.slice(from - 1).reverse())
    byRelease.set(release, [...(byRelease.get(release) ?? []), step]);
  const phrases = [...byRelease].map(([release, numbers]) => {
    const [subject, s] = [stepsText(numbers), numbers.length === 1 ? 's' : ''];
    if (release === to) return `${subject} run${s} it already`;
    return `${subject} return${s}${release === undefined ? '' : ` from release ${release}`}`;
  });
  return phrases.join(', ');
}
