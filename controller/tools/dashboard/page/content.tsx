/** The page of the set or the lane that a stream is about, with its buttons. */
import type { ComponentChildren, VNode } from 'preact';
import type { SetRef } from '../../controls/control.ts';
import { Steerable, type Permits } from './controls.tsx';
import { PageLink } from './host.tsx';
import { LanesPage } from './lanes-page.tsx';
import type { Live } from './live.ts';
import { SetPage } from './set-page.tsx';

/** Gives the buttons among `children` what they steer. Without `permits` there are none. */
export function Steered(props: { live: Live; permits: Permits | undefined; children: ComponentChildren }): VNode {
  const { applications, setSteerable = false, steerable, detail } = props.live;
  const set = props.permits && steerable && detail?.reportedBy === 'ApplicationSetRollout' ? detail : undefined;
  return (
    <Steerable applications={applications} setSteerable={setSteerable} set={set} permits={props.permits}>
      {props.children}
    </Steerable>
  );
}

/** `children` are shown between the state of a set or a lane and its steps. */
export function SetOrLanes({ live, children }: { live: Live; children?: ComponentChildren }): VNode | null {
  const { session, detail, applications, lanes, laneOrder } = live;
  if (!session || !detail) return null;
  const shared = { set: detail, applications, session, children };
  return laneOrder ? <LanesPage {...shared} lanes={lanes} order={laneOrder} /> : <SetPage {...shared} />;
}

export function MissingLane({ lane }: { lane: SetRef }): VNode {
  return (
    <p class="nothing">
      <PageLink to={{ ...lane, lane: undefined }}>{lane.name}</PageLink> shows no lane <bdi>{lane.lane}</bdi>.
    </p>
  );
}
