/** What it means for an Application to have failed, and what each kind of failure leads to. */
import { isPending, wasGiven, type App, type LiveApp } from './app.ts';
import { lastSyncFailed } from './state.ts';

interface Failure {
  applies: (app: App) => boolean;
  /** No other Application of its stage is given the release. Otherwise only the next stage waits. */
  stopsStage: (app: App) => boolean;
  /** `retry` syncs it again. The other failures are tried again by themselves. */
  retriedBySync: (app: App) => boolean;
}

const always = (): boolean => true;
const never = (): boolean => false;

/** Gravest first. Each of them counts against a stage's `maxFailures`. */
const FAILURES = {
  SyncFailed: { applies: ({ progress }) => progress === 'syncFailed', stopsStage: always, retriedBySync: always },
  // An Application that the controller has never changed was Degraded for reasons of its own.
  Degraded: { applies: isDegraded, stopsStage: ({ live }) => live?.record.given !== undefined, retriedBySync: always },
  Overdue: {
    applies: ({ overdue }) => overdue !== undefined,
    stopsStage: always,
    // If Argo CD has not even compared it with the release yet, it may need no sync.
    retriedBySync: (app) => app.progress !== 'needsComparison' || wasGiven(app),
  },
  RestartFailed: { applies: ({ restart }) => restart?.failed === true, stopsStage: always, retriedBySync: never },
  OutOfSync: { applies: ({ progress }) => progress === 'outOfSync', stopsStage: never, retriedBySync: always },
  ComparisonFailed: { applies: ({ progress }) => progress === 'uncomparable', stopsStage: never, retriedBySync: never },
  PrerequisiteFailed: {
    applies: (app) => app.failedPrerequisite !== undefined,
    stopsStage: never,
    retriedBySync: never,
  },
} satisfies Record<string, Failure>;

export type FailureReason = keyof typeof FAILURES;

const ALL = Object.entries(FAILURES) as [FailureReason, Failure][];

/** Degraded counts only with the goal in place. Before that, it describes what the Application ran earlier. */
export function isDegraded({ live, progress }: App): boolean {
  return live?.health === 'Degraded' && (progress === 'unhealthy' || progress === 'passed');
}

/** The gravest failure that the Application has. */
export function failureOf(app: App): FailureReason | undefined {
  return ALL.find(([, { applies }]) => applies(app))?.[0];
}

export function stopsItsStage(app: App): boolean {
  if (app.soaking) return isDegraded(app);
  return isPending(app) && ALL.some(([, { applies, stopsStage }]) => applies(app) && stopsStage(app));
}

/** While a restart fails, another sync would only order the same restart. */
export function isRetriedBySync(app: App): boolean {
  return !app.restart?.failed && ALL.some(([, { applies, retriedBySync }]) => applies(app) && retriedBySync(app));
}

/** A failing sync is final once Argo CD has run out of retries. */
export function isFinal({ live, overdue }: App): boolean {
  return overdue !== undefined || !live?.operation?.running || live.health === 'Degraded';
}

/** The signs of a failure that can be read without a goal, and so outlast the release that caused them. */
export function showsBreakage({ live, state }: Pick<LiveApp, 'live' | 'state'>): boolean {
  return live.health === 'Degraded' || lastSyncFailed(state) || live.operation?.failing === true;
}
