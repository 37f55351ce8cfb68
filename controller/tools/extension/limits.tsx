/** Says what this user is not shown, and why there are no buttons. */
import type { VNode } from 'preact';
import { counted } from '../../lib/text.ts';
import type { Live } from '../dashboard/page/live.ts';
import { Mark } from '../dashboard/page/marks.tsx';
import type { Hidden } from '../server/protocol.ts';

export function Limits({ live, invocable }: { live: Live; invocable: string[] | undefined }): VNode {
  const { detail, steerable } = live;
  const hasControls = detail?.reportedBy === 'ApplicationSetRollout';
  const notes = [
    detail?.hidden && hiddenText(detail.hidden, Boolean(steerable && invocable?.length)),
    hasControls && !steerable && 'This rollout can’t be steered from Argo CD.',
    hasControls &&
      steerable &&
      invocable?.length === 0 &&
      'You can only look. To approve or steer, you need the role rollingsync-approver in Argo CD.',
  ];
  return (
    <ul class="notices" aria-label="Your access">
      {notes.map(
        (note) =>
          note && (
            <li key={note}>
              <Mark state="Info" />
              <span>{note}</span>
            </li>
          ),
      )}
    </ul>
  );
}

function hiddenText({ applications, lanes, steerable }: Hidden, maySteer: boolean): string {
  const inLanes = lanes > 0 ? `, and so ${lanes === 1 ? 'is' : 'are'} ${counted(lanes, 'lane')}` : '';
  const what =
    applications > 0
      ? `${counted(applications, 'Application')} of other projects ${applications === 1 ? 'is' : 'are'} only counted here${inLanes}.`
      : 'Other lanes of this set have Applications of other projects.';
  if (!maySteer) return what;
  return `${what} ${steerable ? 'Your controls act on them too.' : 'Controls that would act on other projects are left out.'}`;
}
