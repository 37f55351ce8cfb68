import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { lookOf } from '../../view/alerts.ts';
import type { ApplicationView } from '../../view/model.ts';
import type { Detail, Session } from '../protocol.ts';
import { ApplicationDialog } from './application.tsx';
import { Board } from './board.tsx';
import { ControlButton } from './controls.tsx';
import { InFlight, ReleaseButtons, toneOfRelease } from './in-flight.tsx';
import { Badge } from './marks.tsx';
import { causeOf, History, Sources, Timeline } from './releases.tsx';
import { Commits, describedIn } from './revision-info.tsx';
import { Alerts, Notices, StateSummary } from './verdict.tsx';

interface Props {
  set: Detail;
  applications: ApplicationView[];
  session: Session;
}

export function SetPage({ set, applications, session }: Props): VNode {
  const { release } = set;
  const [opened, open] = useState<string>();
  const application = applications.find((one) => one.name === opened);
  return (
    <>
      <Heading set={set} />
      <Alerts set={set} applications={applications} />
      <StateSummary set={set} argocdUrl={session.argocdUrl} />
      <Notices set={set} applications={applications} />
      <Board set={set} applications={applications} onOpen={open} />
      {release && (
        <div class="panels">
          {set.earlierReleases ? (
            <InFlight set={set} />
          ) : (
            <section class="panel" aria-labelledby="timeline">
              <h2 id="timeline">Timeline of release {release.id}</h2>
              <Timeline release={release} tone={toneOfRelease(set, release)} />
            </section>
          )}
          <History set={set} />
        </div>
      )}
      {application && (
        <ApplicationDialog
          set={set}
          application={application}
          argocdUrl={session.argocdUrl}
          onClose={() => open(undefined)}
        />
      )}
    </>
  );
}

function Heading({ set }: { set: Detail }): VNode {
  const { name, namespace, phase, earlierReleases, paused, policy, upToDate } = set;
  const release = earlierReleases ? undefined : set.release;
  return (
    <header class="heading">
      <div>
        <h1>{name}</h1>
        <Badge phase={phase} look={lookOf(set)} />
        {paused && <Badge phase="Paused" look="Waiting" />}
        {set.setDeleted && (
          <span class="badge" data-state="Halted">
            Set deleted
          </span>
        )}
        <p class="muted">
          <span>{namespace}</span>
          {earlierReleases && <span>{earlierReleases.length + 1} releases in flight</span>}
          {release && <span>Release {release.id}</span>}
          {release?.attempt !== undefined && release.attempt > 1 && <span>Attempt {release.attempt}</span>}
          {release && <Sources release={release} />}
          {release && <span>{causeOf(release)}</span>}
          {policy && <span>Policy {policy}</span>}
          {!upToDate && <span>The controller has yet to take up the last change</span>}
        </p>
        {release && <Commits sources={describedIn(release, set.history[0])} />}
      </div>
      <div class="buttons" role="group" aria-label="Controls">
        <ControlButton control={{ action: paused ? 'resume' : 'pause' }}>{paused ? 'Resume' : 'Pause'}</ControlButton>
        {release && <ReleaseButtons set={set} release={release} />}
      </div>
    </header>
  );
}
