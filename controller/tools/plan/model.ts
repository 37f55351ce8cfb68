/** What `rollingsync plan` prints as JSON or YAML. Fields may be added, and none is renamed or removed. */
import type { StepDiff } from '../../api/diff.ts';
import type { PolicySpec } from '../../api/policy.ts';
import type { Change } from '../../runtime/takeover/report.ts';

export interface Finding {
  severity: 'error' | 'warning';
  /** The message starts with the path of the field at fault. */
  message: string;
}

export interface LocatedFinding extends Finding {
  file: string;
  line: number;
}

export interface PlannedStep {
  step: number;
  selector: string;
  maxUpdate: number;
  gates: string[];
  applications: string[];
  /** The order in which the Applications get a release that changes them all. Empty if the step is synced by hand. */
  batches: string[][];
  /** The Applications of each wave, if the policy gives the step waves. */
  waves?: string[][];
}

export interface SetPlan extends Pick<PolicySpec, 'onNewRelease' | 'onFailure' | 'protectFromDeletion' | 'dependsOn'> {
  name: string;
  namespace: string;
  strategy: 'RollingSync' | 'AllAtOnce';
  policy?: string;
  /** The names of all Applications that the set generates. */
  applications: string[];
  steps: PlannedStep[];
  unselected: string[];
  /** What applying the set would change. Absent without a cluster. */
  changes?: Change[];
  /** What merging would change in the manifests. Only with `--diff`, and absent if the set's base can't be generated. */
  diff?: SetDiff;
}

export interface SetDiff {
  /** Which set stands for the time before the merge. */
  base: 'cluster' | 'file';
  /** The branches that `--revision` replaces for this set, with their commits before and after. */
  revisions: { repoURL: string; targetRevision: string; before: string; after: string }[];
  steps: StepDiff[];
}

export const STEPS = 'spec.strategy.rollingSync.steps';

export function pathTo(path: string, key: string): string {
  if (!/^[\w-]+$/.test(key)) return `${path}[${JSON.stringify(key)}]`;
  return path ? `${path}.${key}` : key;
}

export const error = (message: string): Finding => ({ severity: 'error', message });
export const warning = (message: string): Finding => ({ severity: 'warning', message });
