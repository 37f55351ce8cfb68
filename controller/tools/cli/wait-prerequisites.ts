/**
 * A lane stays halted with PrerequisiteFailed while the fix is on its way to the required Application, and for a moment after.
 * `wait` must not take that for the outcome, or the job that carries the fix would fail.
 */
import type { SetView } from '../view/model.ts';

/** `lanes` are all of the set's. A prerequisite in none of them is taken to stay as it is. */
export function awaitsAMend({ reason, blockers, applications: own }: SetView, lanes: SetView[]): boolean {
  if (reason !== 'PrerequisiteFailed') return false;
  const name = own.find((one) => one.name === blockers[0])?.failedPrerequisite;
  return lanes.some(({ applications, upToDate, phase }) => {
    const required = applications.find((one) => one.name === name);
    if (!required) return false;
    if (!upToDate) return true;
    if (required.state === 'Passed') return required.problem === undefined;
    return phase !== 'Halted' && (required.state === 'Waiting' || required.state === 'Updating');
  });
}
