/** What is judged for a whole set, though its lanes roll out by themselves. */
import type { Application } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import type { Warning } from '../../api/rollout.ts';
import { controllerOf, type Observed } from '../../argocd/application/observed.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { mapInSlices, timeSlices } from '../../lib/time-slices.ts';
import type { SetWideDeletion } from '../../rollout/deletion/dropped.ts';
import type { Remaining } from '../../rollout/deletion/replacements.ts';
import { gatesOf } from '../../rollout/topology/gates.ts';
import { unlabelledWarnings, unorderedWarnings } from '../../rollout/topology/lanes.ts';
import { misspeltRuleWarnings } from '../../rollout/topology/prerequisites.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import { stepOf, stepWarnings, UNSELECTED, type Step } from '../../rollout/topology/steps.ts';
import { hasOnlyPreviews } from '../desired/entries.ts';
import type { World } from '../world/world.ts';
import { labelledIn, type Layout } from './layout.ts';

const SORTED = new WeakMap<Generation, SortedMap<Application>>();

export interface SetWideFindings {
  warnings: Warning[];
  unselected: string[];
  nothingIsSelected: boolean;
}

export async function judgeStepsOfSet(
  generation: Generation,
  { steps, policy = {} }: SetConfig,
  by: string[],
): Promise<SetWideFindings> {
  const pause = timeSlices();
  const all = [...labelledIn(generation).values()];
  const unselected = all.flatMap(({ name, labels }) => (stepOf(steps, labels) === UNSELECTED ? name : [])).sort();
  const checks: (() => Warning[])[] = [
    () => stepWarnings(steps, all),
    () => gatesOf(policy, steps, all).warnings,
    () => misspeltRuleWarnings(policy.prerequisites, all),
    () => unlabelledWarnings(all, by),
    () => unorderedWarnings(all, steps, by),
  ];
  const warnings = generation.errors.length > 0 ? [] : (await mapInSlices(checks, (check) => check(), pause)).flat();
  return { warnings, unselected, nothingIsSelected: all.length > 0 && unselected.length === all.length };
}

/** Returns nothing unless some Application of the set is no longer generated. */
export function droppedIn(
  generation: Generation,
  layout: Layout,
  { set, config }: { set: ApplicationSet; config: SetConfig },
  { applications }: World,
): SetWideDeletion['diff'] | undefined {
  const generated = labelledIn(generation);
  if (generation.errors.length > 0 || layout.size === generated.size) return undefined;
  const children = applications.childrenOf(set);
  const dropped = children.where(isDropped, generated).list();
  if (dropped.length === 0) return undefined;
  const byName = sortedIn(generation);
  const members = byName.joined(children, remainingOf, config.steps).list();
  return {
    dropped,
    members,
    onlyPreviews: hasOnlyPreviews(set),
    destinationOf: (name) => byName.get(name)?.spec.destination,
  };
}

function sortedIn(generation: Generation): SortedMap<Application> {
  const sorted =
    SORTED.get(generation) ??
    SortedMap.from(generation.applications.map(({ application }) => [application.metadata.name, application]));
  SORTED.set(generation, sorted);
  return sorted;
}

function remainingOf({ metadata, spec }: Application, live: Observed | undefined, steps: Step[]): Remaining {
  return { name: metadata.name, step: stepOf(steps, metadata.labels ?? {}), live, target: { spec } };
}

function isDropped({ name, metadata }: Observed, generated: ReadonlyMap<string, unknown>): boolean {
  return !generated.has(name) && controllerOf(metadata) !== undefined;
}
