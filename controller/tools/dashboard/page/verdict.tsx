/** Why the rollout is where it is, and the ways out. */
import type { VNode } from 'preact';
import { alertsOf, lookOf, otherWarningsOf } from '../../view/alerts.ts';
import type { ApplicationView, Suggestion } from '../../view/model.ts';
import type { Detail } from '../protocol.ts';
import { ArgocdLink } from './application.tsx';
import { Distance } from './clock.tsx';
import { ControlButton, useSteering } from './controls.tsx';
import { PageLink, useHost } from './host.tsx';
import { Mark, toneOf } from './marks.tsx';
import { inLanes, spoken } from './words.ts';

export function StateSummary({ set, argocdUrl }: { set: Detail; argocdUrl: string | undefined }): VNode {
  const { reason, message, soakEndsAt, namespace } = set;
  // The phase may be older than the pause, as when the step was waiting for an approval before.
  const since = reason === 'Paused' ? (set.pause?.at ?? set.since) : set.since;
  // A lane's controls are on its own page, beside the release that they are about.
  const suggestions = set.suggestions.filter(({ lane }) => lane === undefined || lane === set.lane);
  const worst = set.laneSummary?.worst;
  const [blocker] = set.blockers;
  const steering = useSteering();
  const { showsCommands } = useHost();
  return (
    <section class="verdict" data-state={toneOf(lookOf(set))} aria-label="State">
      <header>
        <h2 aria-live="polite">{spoken(reason)}</h2>
        {since && (
          <span class="muted">
            {reason !== 'Completed' && 'for '}
            <Distance time={since} />
            {reason === 'Completed' && ' ago'}
          </span>
        )}
        {soakEndsAt && Date.parse(soakEndsAt) > Date.now() && (
          <span class="muted">
            · ends in <Distance time={soakEndsAt} />
          </span>
        )}
        {blocker && (
          <ArgocdLink argocdUrl={argocdUrl} namespace={namespace} name={blocker} text={`${blocker} in Argo CD`} />
        )}
      </header>
      <p>{message}</p>
      <ul class="ways">
        {worst !== undefined && (
          <li>
            <PageLink class="button primary" to={{ ...set, lane: worst }}>
              Open lane {worst}
            </PageLink>
          </li>
        )}
        {suggestions.map(
          ({ review }) =>
            review &&
            showsCommands &&
            !steering && (
              <li key={review.command}>
                <span>{review.description}:</span>
                <code>{review.command}</code>
              </li>
            ),
        )}
        {suggestions.map((way, index) => (
          <Way key={way.command} way={way} first={index === 0 && !set.setDeleted && worst === undefined} />
        ))}
      </ul>
    </section>
  );
}

function Way({
  way: { description, command, caution, control, lane },
  first,
}: {
  way: Suggestion;
  first: boolean;
}): VNode | null {
  const allLanes = lane === undefined;
  const steering = useSteering(allLanes);
  const { showsCommands } = useHost();
  if (!showsCommands && !steering?.offers(control, allLanes)) return null;
  const tone = control.action === 'approveDeletions' ? 'danger' : first && !caution ? 'primary' : undefined;
  return (
    <li>
      <ControlButton control={control} allLanes={allLanes} tone={tone}>
        {description}
      </ControlButton>
      {!steering && <span>{description}:</span>}
      {showsCommands && <code>{command}</code>}
      {caution && <p class="caution">{caution}</p>}
    </li>
  );
}

interface Props {
  set: Detail;
  applications: ApplicationView[];
}

export function Alerts({ set, applications }: Props): VNode {
  return (
    <>
      {alertsOf(set, applications).map(({ danger, title, message }, index) => (
        <section key={index} class="verdict" data-state={danger ? 'Failed' : 'Warning'} aria-label={title}>
          <h2>{title}</h2>
          <p>{message}</p>
        </section>
      ))}
    </>
  );
}

export function Notices({ set, applications }: Props): VNode {
  const stock = set.strategy === 'RollingSync' && set.reportedBy === 'ApplicationSet';
  return (
    <ul class="notices" aria-label="Notices">
      {set.holds.map(({ application, cluster, by, reason, lane }) => (
        <li key={`${lane} ${application ?? cluster}`}>
          <Mark state="Excused" />
          <span>
            <b>{application ?? `Cluster ${cluster}`}</b> is held{cluster && inLanes(set, lane)}
            {by && ` by ${by}`}. {reason && <q>{reason}</q>}
          </span>
          <ControlButton control={{ action: 'unhold', application, cluster }} allLanes={lane === undefined}>
            Lift hold
          </ControlButton>
        </li>
      ))}
      {otherWarningsOf(set, applications).map(({ reason, message }, index) => (
        <li key={index}>
          <Mark state="Warning" />
          <span>
            <b>{reason}:</b> {message}
          </span>
        </li>
      ))}
      {stock && (
        <li>
          <Mark state="Unknown" />
          <span>This is read from the set’s own status. Releases and controls need the rollingsync controller.</span>
        </li>
      )}
    </ul>
  );
}
