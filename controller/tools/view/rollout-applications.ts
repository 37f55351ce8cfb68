/**
 * The Applications of a rollout: each one's step and reason from the status, combined with details from the live
 * Application.
 */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { HELD } from '../../rollout/deletion/threshold.ts';
import { releaseOfStep } from '../../rollout/release/in-flight.ts';
import { WITHOUT_NEW_STANDINGS } from '../../rollout/status/reasons.ts';
import { stepOf, stepsOf, UNSELECTED } from '../../rollout/topology/steps.ts';
import { hasSeveralReleases } from '../lookup/releases.ts';
import { lacksStandings, ledgerIn, standingsIn, unselectedIn } from '../lookup/standings.ts';
import { applicationView, type StepAndReason } from './application.ts';
import type { ApplicationView } from './model.ts';
import type { Recorded } from './running.ts';

export function rolloutApplications(
  set: ApplicationSet,
  status: RolloutStatus,
  children: Observed[],
): ApplicationView[] {
  const steps = stepsOf(set.spec);
  const standings = standingsIn(status);
  const lives = new Map(children.map((live) => [live.name, live]));
  const recorded = (name: string): Recorded => ({
    state: lives.has(name) ? ledgerIn(status).get(name) : undefined,
    release: releaseOfStep(status, standings.get(name)?.step ?? 1),
  });
  const causeOf = (name: string): string | undefined => status.degraded?.find((one) => one.name === name)?.cause;
  const planned = [...standings.values()].map((standing) => {
    const { name, step, reason, message } = standing;
    const view = applicationView({ ...standing, cause: causeOf(name) }, lives.get(name), recorded(name));
    if (hasSeveralReleases(status)) view.release = releaseOfStep(status, step)?.id;
    const explains = view.problem?.reason === reason || reason === 'Tolerated';
    return explains && message === undefined ? { ...view, message: view.problem?.message } : view;
  });
  const listsAll =
    status.standings !== undefined && !lacksStandings(status) && !WITHOUT_NEW_STANDINGS.includes(status.reason);
  // A held Application keeps its old labels, so the controller's word counts first.
  const stepOfOther = ({ name, metadata }: Observed): number =>
    unselectedIn(status).has(name) ? UNSELECTED : stepOf(steps, metadata.labels);
  const others = children
    .filter(({ name }) => !standings.has(name))
    .map((live) => {
      const standing = { ...unplanned(live, stepOfOther(live), listsAll), cause: causeOf(live.name) };
      return applicationView(standing, live, recorded(live.name));
    });
  return [...planned, ...others];
}

/** The standings list an Application before it is created. So if a step selects one that they lack, the set has dropped it. */
function unplanned({ name, deleting, deletionMark }: Observed, step: number, listsAll: boolean): StepAndReason {
  if (deleting) return { name, state: 'Dropped', reason: 'Deleting' };
  if (deletionMark !== undefined) return { name, reason: deletionMark === HELD ? 'DeletionHeld' : 'NoLongerGenerated' };
  if (step === UNSELECTED) return { name, step, reason: 'Unselected' };
  return listsAll ? { name, reason: 'NoLongerGenerated' } : { name, step, reason: 'EarlierStep' };
}
