import type { Observed } from '../../argocd/application/observed.ts';
import type { Target } from '../../argocd/application/target.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { UNSELECTED } from './steps.ts';

/** An Application of a set: generated, live or both. It stays the same object until something about it changes. */
export interface Member {
  name: string;
  /** The number of the step that selects it, or `UNSELECTED`. */
  step: number;
  live?: Observed;
  /** The Application as the set describes it. Absent when it can't be rendered or is invalid, which `problem` explains. */
  target?: Target;
  problem?: string;
  /** The problem is that one of its sources can't be resolved, and so has no revision in the release. */
  unresolved?: boolean;
  /** The problem is that a generator or the template fails. Nothing need be wrong with this Application. */
  notGenerated?: boolean;
}

export type Members = SortedMap<Member>;

/** It stays the same object until a step gains or loses an Application. */
export function stepsByName(members: SortedMap<{ step: number }>): SortedMap<number> {
  return members.mapped(stepOf);
}

/** The names in each step. A step's list stays the same object until the step gains or loses an Application. */
export function namesByStep(members: SortedMap<{ step: number }>): Map<number, string[]> {
  return new Map([...stepsByName(members).groupedBy(Number)].map(([step, names]) => [step, names.cached(namesOf)]));
}

export function inStep<V extends { step: number }>(all: SortedMap<V>, step: number | undefined): SortedMap<V> {
  return all.groupedBy(stepOf).get(step ?? NaN) ?? SortedMap.from();
}

/** The steps that have any of these. */
export function stepsIn(all: SortedMap<{ step: number }>): ReadonlyMap<number, number> {
  return all.counted(stepsOf);
}

export const isSelected = ({ step }: Member): boolean => step !== UNSELECTED;
export const lacksTarget = ({ target }: Member): boolean => !target;

/** The keys of all their sources. */
export function sourceKeysIn(members: Members): string[] {
  return [...members.counted(sourceKeysOf).keys()];
}

const sourceKeysOf = ({ target }: Member): string[] => target?.sourceKeys ?? [];
const stepOf = ({ step }: { step: number }): number => step;
const stepsOf = ({ step }: { step: number }): number[] => [step];
const namesOf = (all: SortedMap<unknown>): string[] => all.names();
