/** What follows from the labels of all generated Applications together: each step's gates, and likely mistakes. */
import type { Warning } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { timeSlices } from '../../lib/time-slices.ts';
import { gatesOf, type GatesByStep } from '../../rollout/topology/gates.ts';
import { notPinnedWarnings } from '../../rollout/topology/not-pinned.ts';
import { misspeltRuleWarnings } from '../../rollout/topology/prerequisites.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import { stepWarnings, UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Entries } from './entries.ts';

export interface StepFindings {
  gates?: GatesByStep;
  warnings: Warning[];
}

interface Subject {
  entries: Entries;
  config: SetConfig;
  /**
   * Present after a generator error. The live Applications that were not generated then count as members too, so that their steps
   * keep their gates.
   */
  notGenerated?: Observed[];
  /** A step or a gate need not apply in every lane, so those are judged for the whole set. */
  isLane: boolean;
}

/** Gates that have not changed stay the same object, since the planner keeps its results for as long as they do. */
export async function judgeSteps(subject: Subject, before: StepFindings | undefined): Promise<StepFindings> {
  const { entries, config, notGenerated, isLane } = subject;
  const { policy, steps } = config;
  const pause = timeSlices();
  const all = entries.byName.list();
  const labelled = all.map(({ name, desired }) => ({ name, labels: desired.metadata.labels ?? {} }));
  const live = notGenerated?.map(({ name, metadata: { labels } }) => ({ name, labels })) ?? [];
  await pause();
  const { gates: found, warnings = [] } = policy ? gatesOf(policy, steps, labelled.concat(live)) : {};
  const gates = found && before?.gates && sameJson([...found], [...before.gates]) ? before.gates : found;
  if (steps.length === 0 || notGenerated) return { gates, warnings: [] };
  await pause();
  const ofSteps = isLane
    ? []
    : [...stepWarnings(steps, labelled), ...warnings, ...misspeltRuleWarnings(policy?.prerequisites, labelled)];
  await pause();
  const pinnable = entries.rules.pins ? all.flatMap(({ step, desired }) => (step === UNSELECTED ? [] : desired)) : [];
  return { gates, warnings: [...ofSteps, ...notPinnedWarnings(pinnable, entries.pinning)] };
}
