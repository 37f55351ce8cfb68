/** The Applications that a deleted set has left, and what each waits for. */
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { standingsIn } from '../lookup/standings.ts';
import { applicationView } from './application.ts';
import type { ApplicationView } from './model.ts';

export function remainingApplications(status: RolloutStatus, children: Observed[]): ApplicationView[] {
  return children.map((live) =>
    applicationView({ name: live.name, state: 'Dropped', reason: waitOf(live, status) }, live),
  );
}

function waitOf({ name, deleting, spec }: Observed, status: RolloutStatus): ApplicationView['reason'] {
  if (deleting) return 'Deleting';
  const clusters = [spec.destination?.name, spec.destination?.server];
  const held = status.holds?.some(
    ({ application, cluster }) => application === name || (cluster && clusters.includes(cluster)),
  );
  if (held || standingsIn(status).get(name)?.reason === 'Held') return 'Held';
  return status.paused ? 'Paused' : status.heldDeletion ? 'DeletionHeld' : 'NoLongerGenerated';
}
