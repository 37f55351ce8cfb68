/** The timeline of a release, and the releases before it. */
import type { VNode } from 'preact';
import type { ReleaseView, StoredReleaseView } from '../../view/model.ts';
import { onlyStored, releaseBefore } from '../../view/releases.ts';
import { endOf } from '../../view/times.ts';
import { stepsText } from '../../controls/step-words.ts';
import type { Detail } from '../protocol.ts';
import { Signer } from './approvers.tsx';
import { Distance, useNow } from './clock.tsx';
import { ControlButton } from './controls.tsx';
import { Mark } from './marks.tsx';
import { ReleaseLabel } from './release-label.tsx';
import { Commits, describedIn } from './revision-info.tsx';
import { returnableFrom } from './subject.ts';
import { duration, endMoment, moment, shortRevision, spoken } from './words.ts';

const CAUSES: Partial<Record<ReleaseView['cause'], string>> = {
  Initial: 'First release',
  Spec: 'Change of spec',
  Commit: 'New commit',
  MovedUp: 'Moved up to a newer commit',
};
const MOST_SOURCES = 3;

export const causeOf = ({ cause }: ReleaseView): string => CAUSES[cause] ?? spoken(cause);

export function Sources({ release: { sources } }: { release: ReleaseView }): VNode {
  return (
    <span class="sources">
      {sources.slice(0, MOST_SOURCES).map(({ chart, targetRevision, revision }, index) => (
        <code key={index} title={revision}>
          {chart ?? (targetRevision || 'HEAD')}@{shortRevision(revision)}
        </code>
      ))}
      {sources.length > MOST_SOURCES && <span>and {sources.length - MOST_SOURCES} more</span>}
    </span>
  );
}

/** `tone` is the state of the step that has not finished. */
export function Timeline({ release, tone }: { release: ReleaseView; tone: string }): VNode {
  const now = useNow();
  const start = Date.parse(release.startedAt);
  const endedAt = endOf(release);
  const end = endedAt ? Date.parse(endedAt) : now;
  const share = (ms: number): string => `${Math.min(100, Math.max(0, (100 * ms) / Math.max(1, end - start)))}%`;
  return (
    <div class="timeline">
      <ol>
        {release.steps.map(({ step, startedAt, finishedAt, failedCheck }) => {
          const [from, to] = [Date.parse(startedAt), finishedAt ? Date.parse(finishedAt) : end];
          const state = finishedAt ? 'Passed' : tone;
          return (
            <li key={step} title={`Opened ${moment(startedAt)}`}>
              <Mark state={state} />
              <span>Step {step}</span>
              <span class="track">
                <span data-state={state} style={{ left: share(from - start), width: share(to - from) }} />
              </span>
              <span class="count">{duration(to - from)}</span>
              {failedCheck && <span class="note">{failedCheck}</span>}
            </li>
          );
        })}
      </ol>
      <p class="axis muted">
        <span>{moment(release.startedAt)}</span>
        <span>{endedAt ? endMoment(release.startedAt, endedAt) : 'now'}</span>
      </p>
      <ul class="actions">
        {release.omittedActions && <li class="muted">Older actions that are not kept: {release.omittedActions}</li>}
        {release.actions.map((action, index) => (
          <Action key={index} {...action} />
        ))}
      </ul>
    </div>
  );
}

function Action(entry: ReleaseView['actions'][number]): VNode {
  const { action, at, step, to, application, cluster, reason, givenFor, withdrawn } = entry;
  const subject =
    (to && `to release ${to}, from step ${step ?? 1} on`) ??
    application ??
    (cluster && `cluster ${cluster}`) ??
    (step && `step ${step}`);
  return (
    <li>
      <span class="muted">{moment(at)}</span> <b>{spoken(action)}</b> {subject} <Signer {...entry} />{' '}
      {givenFor && `(given for release ${givenFor})`} {withdrawn && '(no longer counts)'} {reason && <q>{reason}</q>}
    </li>
  );
}

export function ReturnButton({ set, id }: { set: Detail; id: number }): VNode {
  return (
    <ControlButton
      control={{ action: 'rollback', to: id, step: returnableFrom(set, id)[0] }}
      label={`Return here: release ${id}`}
    >
      Return here
    </ControlButton>
  );
}

export function History({ set }: { set: Detail }): VNode {
  const entries = [...set.history, ...onlyStored(set)].sort((a, b) => b.id - a.id);
  return (
    <section class="panel" aria-labelledby="history">
      <h2 id="history">{set.laneSummary ? 'History before the lanes' : 'History'}</h2>
      {entries.length === 0 && <p class="muted">No earlier release.</p>}
      {entries.map((release) => (
        <div key={release.id} class="entry past">
          {'cause' in release ? <Past set={set} release={release} /> : <OnlyStored set={set} release={release} />}
          <ReturnButton set={set} id={release.id} />
        </div>
      ))}
    </section>
  );
}

const passesOf = (steps: number[]): string => `Passed ${steps.length > 0 ? stepsText(steps) : 'no step'}.`;

function Past({ set, release }: { set: Detail; release: ReleaseView }): VNode {
  const commits = describedIn(release, releaseBefore(set, release));
  const { id, outcome = 'Superseded', message, startedAt, finishedAt = startedAt, passedSteps } = release;
  return (
    <details>
      <summary>
        <Mark state={outcome} />
        <b>#{id}</b>
        <span>{spoken(outcome)}</span>
        <Sources release={release} />
        {commits[0]?.subject && <bdi class="subject">{commits[0].subject}</bdi>}
        <span class="muted count">
          took {duration(Date.parse(endOf(release) ?? finishedAt) - Date.parse(startedAt))},{' '}
          <Distance time={finishedAt} /> ago
        </span>
      </summary>
      <p>
        {causeOf(release)}. {passedSteps && passesOf(passedSteps)} {message}
      </p>
      <Commits sources={commits} />
      <Timeline release={release} tone={outcome} />
    </details>
  );
}

function OnlyStored({ set, release }: { set: Detail; release: StoredReleaseView }): VNode {
  return (
    <p class="stored">
      <ReleaseLabel set={set} id={release.id} />
      <span class="muted count">
        {passesOf(release.passedSteps)} Began <Distance time={release.startedAt} /> ago
      </span>
    </p>
  );
}
