/** A set without an ApplicationSetRollout, read from its own status and from its Applications. */
import type { ApplicationSet, ApplicationStatusEntry } from '../../api/applicationset.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { problemOf } from '../../argocd/application/problem.ts';
import { excerpt, formatList } from '../../lib/text.ts';
import { stepOf, UNSELECTED, type Step } from '../../rollout/topology/steps.ts';
import { applicationView, type StepAndReason } from './application.ts';
import type { ApplicationView, SetView } from './model.ts';

type StockStatus = ApplicationStatusEntry['status'];

export function stockApplications(set: ApplicationSet, steps: Step[], children: Observed[]): ApplicationView[] {
  const entries = new Map(set.status?.applicationStatus?.map((entry) => [entry.application, entry]));
  const lives = new Map(children.map((live) => [live.name, live]));
  const names = new Set([...lives.keys(), ...(steps.length > 0 ? entries.keys() : [])]);
  return [...names].map((name) => {
    const [live, entry] = [lives.get(name), entries.get(name)];
    if (steps.length === 0) return applicationView({ name, ...reasonFromApplication(live) }, live);
    const step = live ? stepOf(steps, live.metadata.labels) : Number(entry?.step) || UNSELECTED;
    const standing = step === UNSELECTED ? { reason: 'Unselected' as const } : reasonFromSetStatus(entry?.status, live);
    return applicationView({ name, step, ...standing }, live);
  });
}

function reasonFromSetStatus(status: StockStatus | undefined, live: Observed | undefined): Omit<StepAndReason, 'name'> {
  if (status === 'Healthy') return { reason: 'Passed' };
  if (status === undefined || status === 'Waiting') return { reason: 'EarlierStep' };
  return problemOf(live) ?? { reason: status === 'Pending' || live?.operation?.running ? 'Syncing' : 'Progressing' };
}

function reasonFromApplication(live: Observed | undefined): Omit<StepAndReason, 'name'> {
  if (live?.operation?.running) return { reason: 'Syncing' };
  const failure = problemOf(live);
  if (failure) return failure;
  if (live?.comparison.status === 'OutOfSync') return { reason: 'OutOfSync', state: 'Waiting' };
  if (live?.comparison.status !== 'Synced') return { reason: 'Comparing' };
  return { reason: live.health === 'Healthy' ? 'Passed' : 'Progressing' };
}

type StockSummary = Pick<SetView, 'phase' | 'reason' | 'message' | 'step' | 'blockers'>;

export function stockSummary(set: ApplicationSet, steps: Step[], applications: ApplicationView[]): StockSummary {
  const { conditions = [], applicationStatus = [] } = set.status ?? {};
  const error = conditions.find(({ type, status }) => type === 'ErrorOccurred' && status === 'True');
  if (error) return { phase: 'Halted', reason: error.reason, message: excerpt(error.message), blockers: [] };
  if (conditions.length === 0) return unknown('No controller has reported on this set yet.');
  if (steps.length > 0 && applicationStatus.length === 0 && applications.length > 0) {
    return unknown("The set's status names no steps. Are progressive syncs enabled in its controller?");
  }
  const pending = applications.filter(({ state }) => state !== 'Passed' && state !== 'Unselected');
  return pendingSummary(pending.filter(({ step }) => step === pending[0]?.step));
}

function unknown(message: string): StockSummary {
  return { phase: 'Unknown', reason: 'NoStatus', message, blockers: [] };
}

function pendingSummary(open: ApplicationView[]): StockSummary {
  const having = (wanted: string): ApplicationView[] => open.filter(({ state }) => state === wanted);
  const [failed, updating] = [having('Failed'), having('Updating')];
  const gravest = [failed, updating, open].find((group) => group.length > 0) ?? [];
  const [first] = gravest;
  if (!first)
    return { phase: 'Completed', reason: 'Completed', message: 'Every Application is Healthy.', blockers: [] };
  const names = formatList(gravest.map(({ name }) => name));
  const cause = first.message ?? (gravest === open ? `No sync has begun on ${names}.` : `Updating ${names}.`);
  return {
    phase: updating.length > 0 ? 'Progressing' : failed.length > 0 ? 'Halted' : 'Waiting',
    reason: gravest === open ? 'NotSynced' : first.reason,
    message: first.step === undefined ? cause : `Step ${first.step}: ${cause}`,
    step: first.step,
    blockers: [...failed, ...updating].slice(0, 20).map(({ name }) => name),
  };
}
