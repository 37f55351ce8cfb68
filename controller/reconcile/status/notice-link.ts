/** Argo CD shows a rollout on the page of any of its Applications. This picks the page that is of most use by itself. */
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { inStep, isSelected } from '../../rollout/topology/member.ts';
import type { Notice } from '../outbound/notice.ts';
import type { StatusInput } from './input.ts';

/** One that the notice names, or else one that its step waits for, one of that step, or any of the lane or set. It must exist. */
export function applicationToLink(
  { step, applications = [] }: Pick<Notice, 'step' | 'applications'>,
  { blockers }: RolloutStatus,
  { members, children }: Pick<StatusInput, 'members' | 'children'>,
): string | undefined {
  const live = children();
  const candidates = [
    () => applications,
    () => blockers.flatMap((blocker) => (blocker.step === step ? blocker.name : [])),
    () => (members && step !== undefined ? inStep(members, step).keys() : []),
    () => members?.where(isSelected).keys() ?? [],
    () => live.keys(),
  ];
  for (const names of candidates) for (const name of names()) if (hasPage(live.get(name))) return name;
  return undefined;
}

const hasPage = (application: Observed | undefined): boolean => application !== undefined && !application.deleting;
