import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApplicationView } from '../../view/model.ts';
import type { Detail, Session } from '../protocol.ts';
import { ApplicationDialog } from './application.tsx';
import { Board } from './board.tsx';
import { Heading } from './heading.tsx';
import { InFlight, toneOfRelease } from './in-flight.tsx';
import { History, Timeline } from './releases.tsx';
import { Alerts, Notices, StateSummary } from './verdict.tsx';

interface Props {
  set: Detail;
  applications: ApplicationView[];
  session: Session;
  children?: ComponentChildren;
}

export function SetPage({ set, applications, session, children }: Props): VNode {
  const { release } = set;
  const [opened, open] = useState<string>();
  const application = applications.find((one) => one.name === opened);
  return (
    <>
      <Heading set={set} />
      <Alerts set={set} applications={applications} />
      <StateSummary set={set} argocdUrl={session.argocdUrl} />
      <Notices set={set} applications={applications} />
      {children}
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
