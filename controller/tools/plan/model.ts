/** What `rollingsync plan` prints as JSON or YAML. Fields may be added, and none is renamed or removed. */
import type { StepDiff } from '../../api/diff.ts';
import type { PolicySpec, Prerequisite } from '../../api/policy.ts';
import type { Change } from '../../runtime/takeover/report.ts';

export interface Finding {
  severity: 'error' | 'warning';
  /** The message starts with the path of the field at fault. */
  message: string;
}

/** Only `Finding`'s own fields are printed. `about` becomes one of each lane's `problems`. */
export interface LaneFinding extends Finding {
  about?: { lanes: string[]; summary: string };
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

export interface Order {
  /** The names of all Applications that are generated. */
  applications: string[];
  steps: PlannedStep[];
  unselected: string[];
}

export interface PlannedLane extends Order {
  name: string;
  /** A few words for each kind of finding that concerns the lane. The plan's `findings` have the details. */
  problems: Finding[];
}

export interface RequiredApplication {
  name: string;
  /** Absent for a plain Application. */
  set?: string;
  /** Absent if its set has no lanes, or is only in the cluster. */
  lane?: string;
}

/** One of the policy's rules. Each of a group's `applications` waits for all that the group `requires`. */
export interface PlannedPrerequisite extends Prerequisite {
  groups: {
    /** What they have in common, as in `on cluster west`. Absent if they lack one of the `sameLabels`. */
    scope?: string;
    applications: string[];
    /** Empty if no such Application was found. */
    requires: RequiredApplication[];
  }[];
}

/** With lanes, each of `steps` has the batches, waves and gates of all lanes together, and the sum of their `maxUpdate`. */
export interface SetPlan
  extends Order, Pick<PolicySpec, 'onNewRelease' | 'onFailure' | 'protectFromDeletion' | 'dependsOn'> {
  name: string;
  namespace: string;
  strategy: 'RollingSync' | 'AllAtOnce';
  policy?: string;
  /** The labels whose values name a lane. Absent for a set without lanes, as `lanes` is. */
  lanesBy?: string[];
  lanes?: PlannedLane[];
  /** With `--lane`: the lane that all other fields are limited to. */
  lane?: string;
  prerequisites?: PlannedPrerequisite[];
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
