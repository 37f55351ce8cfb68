/** The shape of a rollout: which stages there are, which Applications each holds, and in what order they go. */
import type { SortedMap } from '../../lib/sorted-map.ts';
import { NO_GATES, type Gates, type GatesByStep } from './gates.ts';
import { namesByStep } from './member.ts';
import { maxUpdateOf, type Step } from './steps.ts';

/** A group of Applications that takes a release together. A lane has a stage for each step. */
export interface Stage {
  /** The number of its step, from 1. */
  step: number;
  /** How many stages come before it in its lane. */
  index: number;
  /** The names of its Applications, in the order in which they are updated. */
  members: string[];
  /** How many of them may be updating at once. With 0, people sync them. */
  maxUpdate: number;
  gates: Gates;
  /** Its step can't be read, so the rollout holds before it. */
  problem?: string;
}

export function stagesOf(steps: Step[], members: SortedMap<{ step: number }>, gates: GatesByStep | undefined): Stage[] {
  const names = namesByStep(members);
  return steps.map((step, index) => {
    const inStep = names.get(step.number) ?? [];
    return {
      step: step.number,
      index,
      members: inStep,
      maxUpdate: maxUpdateOf(step, inStep.length),
      gates: gates?.get(step.number) ?? NO_GATES,
      problem: step.problem,
    };
  });
}

/** The stage of an Application that a step selects. */
export function stageOf<S extends Stage>(stages: S[], { name, step }: { name: string; step: number }): S {
  const stage = stages[step - 1];
  if (!stage) throw new Error(`Application ${name} is in no stage`);
  return stage;
}

export function isBefore(earlier: Stage, later: Stage): boolean {
  return earlier.index < later.index;
}

/** The groups in which a stage's Applications go, if all of them change and take equally long. */
export function batchesOf({ members, maxUpdate }: Pick<Stage, 'members' | 'maxUpdate'>): string[][] {
  const length = maxUpdate > 0 ? Math.ceil(members.length / maxUpdate) : 0;
  return Array.from({ length }, (_, batch) => members.slice(batch * maxUpdate, (batch + 1) * maxUpdate));
}
