/** When a release enters a step only with an approval. The planner, the commands and the dashboard's page all ask here. */
import type { Release, StepStatus } from '../../api/rollout.ts';

type StepFacts = Pick<StepStatus, 'step' | 'gates' | 'maxUpdate' | 'total'>;
type ReleaseFacts = Pick<Release, 'approvalFrom'>;

/** Under `maxUpdate: 0` an approval stands in for the syncs by hand, of which an empty step has none. */
export function stepNeedsApproval({ gates = [], maxUpdate, total }: Omit<StepFacts, 'step'>): boolean {
  return gates.includes('approval') || (maxUpdate === 0 && total > 0);
}

/** Whatever the step's own gates say, as after a rollback. */
export function releaseNeedsApproval({ approvalFrom = Infinity }: ReleaseFacts, step: number): boolean {
  return step >= approvalFrom;
}

export function isApprovalNeeded(release: ReleaseFacts, step: StepFacts): boolean {
  return stepNeedsApproval(step) || releaseNeedsApproval(release, step.step);
}
