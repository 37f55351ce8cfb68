/** The releases that a step may take next. */
import type { VNode } from 'preact';
import { isApprovalNeeded } from '../../../rollout/release/approval-needed.ts';
import type { ReleaseView, StepView } from '../../view/model.ts';
import { inFlight } from '../../view/releases.ts';
import type { Detail } from '../protocol.ts';
import { ControlButton } from './controls.tsx';
import { ReleaseLabel } from './release-label.tsx';

export function Queue({
  set,
  step: { step, queued = [], gates, maxUpdate, total },
}: {
  set: Detail;
  step: StepView;
}): VNode | null {
  if (queued.length === 0) return null;
  const releaseOf = (id: number): ReleaseView | undefined => inFlight(set).find((release) => release.id === id);
  const isApproved = (id: number): boolean => releaseOf(id)?.approvedSteps?.includes(step) ?? false;
  const isGated = (id: number): boolean => isApprovalNeeded(releaseOf(id) ?? {}, { step, gates, maxUpdate, total });
  return (
    <div class="queue">
      <h4>{queued.length} queued</h4>
      <ul aria-label={`Queue of step ${step}`} tabIndex={0}>
        {queued.map((id) => (
          <li key={id}>
            <ReleaseLabel set={set} id={id} />
            {isApproved(id) ? (
              <span class="muted">approved</span>
            ) : (
              isGated(id) && (
                <ControlButton control={{ action: 'approve', step, release: id }} label={`Approve release ${id}`}>
                  Approve
                </ControlButton>
              )
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}
