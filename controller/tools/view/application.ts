import type { Observed } from '../../argocd/application/observed.ts';
import { problemOf } from '../../argocd/application/problem.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import { PHASE_BY_REASON } from '../../rollout/status/reasons.ts';
import type { ApplicationState, ApplicationView } from './model.ts';
import { runningIn, type Recorded } from './running.ts';

type Reason = ApplicationView['reason'];

function stateOf(reason: Reason): ApplicationState {
  if (reason === 'Passed' || reason === 'Promoted') return 'Passed';
  if (reason === 'Skipped' || reason === 'Held' || reason === 'Tolerated') return 'Excused';
  if (reason === 'Unselected') return reason;
  if (reason === 'DeletionHeld' || reason === 'NoLongerGenerated') return 'Dropped';
  // It halts the rollout, but nothing need be wrong with this Application.
  if (reason === 'GenerationFailed') return 'Waiting';
  const phase = PHASE_BY_REASON.get(reason);
  return phase === 'Halted' ? 'Failed' : phase === 'Progressing' ? 'Updating' : 'Waiting';
}

export interface StepAndReason extends Pick<
  ApplicationView,
  'name' | 'step' | 'reason' | 'message' | 'failedPrerequisite'
> {
  state?: ApplicationState;
  /** Why it is Degraded, if the controller has read that from its workloads. */
  cause?: string;
}

export function applicationView(
  stepAndReason: StepAndReason,
  live: Observed | undefined,
  recorded: Recorded = {},
): ApplicationView {
  const { name, step, reason, message, failedPrerequisite, state = stateOf(reason) } = stepAndReason;
  const { name: cluster, server } = live?.spec.destination ?? {};
  return {
    name,
    step,
    state,
    reason,
    message,
    ...(failedPrerequisite && { failedPrerequisite }),
    ...runningIn(live, recorded),
    ...unchangedIn(recorded),
    sync: live?.comparison.status || undefined,
    health: live?.health || undefined,
    problem: problemOf(live, stepAndReason.cause),
    cluster: cluster || server,
  };
}

function unchangedIn({ state, release }: Recorded): Pick<ApplicationView, 'unchangedAt'> | undefined {
  const effect = release?.heldBack && state?.releaseEffect;
  return effect?.is === 'change' ? { unchangedAt: revisionsOfVersion(effect.sameAs) } : undefined;
}

export function inOrder(applications: ApplicationView[]): ApplicationView[] {
  const rank = ({ step }: ApplicationView): number => (step === undefined ? 2e9 : step < 0 ? 1e9 : step);
  return applications.sort((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1));
}
