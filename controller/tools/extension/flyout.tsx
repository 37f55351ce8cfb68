/** The panel that the item in the status panel opens. */
import type { VNode } from 'preact';
import type { FlyoutProps } from './argocd.ts';
import { keyOfSubject, subjectOf } from './proxy.ts';
import { RolloutOf } from './rollout.tsx';

export function Flyout({ application }: FlyoutProps): VNode {
  const subject = subjectOf(application);
  return (
    <div class="page">
      <RolloutOf key={keyOfSubject(subject)} subject={subject} isOnShow />
    </div>
  );
}
