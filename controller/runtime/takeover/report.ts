/** What `rollingsync check` prints as JSON or YAML. Fields may be added, and none is renamed or removed. */

export const VERDICTS = ['Same', 'Differs', 'Invalid', 'Unknown', 'Ignored'] as const;
export type TakeoverVerdict = (typeof VERDICTS)[number];

/** A change names the fields, but never their values, which may be secret. */
export interface Change {
  application: string;
  action: 'Create' | 'Update' | 'Delete';
  fields: string[];
}

export interface SetReport {
  namespace: string;
  name: string;
  verdict: TakeoverVerdict;
  /** How many Applications the set generates. */
  applications: number;
  changes: Change[];
  /** Why the verdict is Invalid, Unknown or Ignored. */
  problems: string[];
  warnings: string[];
}

export type HandbackVerdict = 'Safe' | 'Unsafe' | 'Unknown' | 'Ignored';

/** Something that we hold back and the stock controller would not. */
export interface HeldBack {
  kind: 'Spec' | 'Revision' | 'Deletion' | 'Pause' | 'Hold' | 'Abort' | 'Rollback' | 'SyncedByHand' | 'Policy' | 'Pin';
  /** The lane whose release or control this is. */
  lane?: string;
  message: string;
  applications: string[];
}

export interface HandbackReport extends Pick<SetReport, 'namespace' | 'name' | 'problems' | 'warnings'> {
  verdict: HandbackVerdict;
  held: HeldBack[];
}

/** A finding on something that all sets depend on. */
export interface InstallationReport {
  check: 'CRDs' | 'Permissions' | 'RepoServer';
  result: 'OK' | 'Failed' | 'Unknown' | 'Skipped';
  message: string;
  problems: string[];
}

const EXIT_CODES: Record<TakeoverVerdict | HandbackVerdict | InstallationReport['result'], number> = {
  OK: 0,
  Skipped: 0,
  Same: 0,
  Safe: 0,
  Ignored: 0,
  Differs: 1,
  Invalid: 1,
  Unsafe: 1,
  Failed: 1,
  Unknown: 2,
};

export function exitCodeOf(sets: (SetReport | HandbackReport)[], installation: InstallationReport[]): number {
  const outcomes = [...sets.map(({ verdict }) => verdict), ...installation.map(({ result }) => result)];
  return outcomes.reduce((worst, outcome) => Math.max(worst, EXIT_CODES[outcome]), 0);
}
