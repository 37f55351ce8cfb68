/** The name and the state of a set or a lane, and the buttons that apply to all of it. */
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { lookOf, pendingChangeOf } from '../../view/alerts.ts';
import type { Detail } from '../protocol.ts';
import { ControlButton } from './controls.tsx';
import { PageLink } from './host.tsx';
import { ReleaseButtons } from './in-flight.tsx';
import { Badge } from './marks.tsx';
import { causeOf, Sources } from './releases.tsx';
import { Commits, describedIn } from './revision-info.tsx';

export function Heading({ set, children }: { set: Detail; children?: ComponentChildren }): VNode {
  const { namespace, phase, earlierReleases, paused, policy, laneSummary } = set;
  const pending = pendingChangeOf(set);
  const release = earlierReleases ? undefined : set.release;
  return (
    <header class="heading">
      <div>
        {set.lane === undefined ? <h1>{set.name}</h1> : <LaneTitle set={set} />}
        <Badge phase={phase} look={lookOf(set)} />
        {paused && <Badge phase="Paused" look="Waiting" />}
        {set.setDeleted && (
          <span class="badge" data-state="Halted">
            Set deleted
          </span>
        )}
        <p class="muted">
          <span>{namespace}</span>
          {laneSummary && <span>Lanes by {laneSummary.by.join(' and ')}</span>}
          {earlierReleases && <span>{earlierReleases.length + 1} releases in flight</span>}
          {release && <span>Release {release.id}</span>}
          {release?.attempt !== undefined && release.attempt > 1 && <span>Attempt {release.attempt}</span>}
          {release && <Sources release={release} />}
          {release && <span>{causeOf(release)}</span>}
          {policy && <span>Policy {policy}</span>}
          {pending && <span>{pending}</span>}
        </p>
        {release && <Commits sources={describedIn(release, set.history[0])} />}
      </div>
      <div class="buttons" role="group" aria-label="Controls">
        <PauseButton set={set} />
        {release && <ReleaseButtons set={set} release={release} />}
        {children}
      </div>
    </header>
  );
}

/** The link that led here is gone with the grid, so the title takes the focus, and the next Tab leads back. */
function LaneTitle({ set }: { set: Detail }): VNode {
  const title = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (document.activeElement === document.body) title.current?.focus();
  }, []);
  return (
    <h1 ref={title} tabIndex={-1}>
      <PageLink to={{ ...set, lane: undefined }} title="All lanes">
        {set.name}
      </PageLink>
      <span class="muted"> › </span>
      <bdi>{set.lane}</bdi>
    </h1>
  );
}

/** A lane's button is about its own pause, whether or not the set has one too. */
function PauseButton({ set: { lane, laneSummary, paused, pausedBy } }: { set: Detail }): VNode {
  const isPaused = lane === undefined ? paused : pausedBy?.includes('Lane');
  const what = lane !== undefined ? ' lane' : laneSummary ? ' all lanes' : '';
  return (
    <ControlButton control={{ action: isPaused ? 'resume' : 'pause' }}>
      {`${isPaused ? 'Resume' : 'Pause'}${what}`}
    </ControlButton>
  );
}
