/** What a person can ask of a rollout, and the command that asks it. */

export interface SetRef {
  namespace: string;
  name: string;
  /** One lane of the set. Absent for the whole set. */
  lane?: string;
}

export const CONTROL_ACTIONS = [
  'pause',
  'resume',
  'approve',
  'approveDeletions',
  'promote',
  'skip',
  'hold',
  'unhold',
  'retry',
  'retryRollback',
  'redeploy',
  'abort',
  'rollback',
] as const;

export interface Control {
  action: (typeof CONTROL_ACTIONS)[number];
  /** The release that the person saw. The control is refused unless that release is still in flight. */
  release?: number;
  /** The attempt that the person saw. The control is refused during any other attempt. */
  attempt?: number;
  /**
   * For a promotion, the revisions to deploy. Any other request is refused unless the release is at these revisions.
   */
  revisions?: string[];
  step?: number;
  /** For a rollback: the release to return to. `step` is then the first step that returns. */
  to?: number;
  application?: string;
  cluster?: string;
  /** The held deletion that the person saw. */
  token?: string;
  reason?: string;
}

const SWITCHED: Partial<Record<Control['action'], [verb: string, flag: string]>> = {
  approveDeletions: ['approve', '--deletions'],
  retryRollback: ['retry', '--rollback'],
};

export function commandFor({ namespace, name, lane }: SetRef, control: Control): string {
  const { action, release, attempt, revisions: revision, to, step, application, cluster, token, reason } = control;
  const [verb, ...switches] = SWITCHED[action] ?? [action];
  const app = action === 'promote' ? application : undefined;
  const flags = Object.entries({ lane, to, step, app, cluster, token, release, attempt, revision, reason }).flatMap(
    ([flag, values = []]) => [values].flat().flatMap((value) => [`--${flag}`, String(value)]),
  );
  const words = [verb, name, ...switches, ...(application && !app ? [application] : []), ...flags, '-n', namespace];
  return ['rollingsync', ...words.map(quoted)].join(' ');
}

export function diffCommandFor(
  { namespace, name, lane }: SetRef,
  { step, release }: Pick<Control, 'step' | 'release'>,
): string {
  const flags = Object.entries({ lane, step, release }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, String(value)] : [],
  );
  return ['rollingsync', 'diff', name, ...flags, '-n', namespace].map(quoted).join(' ');
}

/** For a command that only looks, such as `status`. */
export function viewCommandFor(verb: string, { namespace, name, lane }: SetRef): string {
  return ['rollingsync', verb, name, ...(lane ? ['--lane', lane] : []), '-n', namespace].map(quoted).join(' ');
}

export function quoted(word: string): string {
  return /^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
