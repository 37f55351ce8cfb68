/** The releases in flight, each with the buttons that its state allows. */
import type { VNode } from 'preact';
import type { ReleaseView } from '../../view/model.ts';
import { inFlight, isQueued, releaseBefore, verdictIn } from '../../view/releases.ts';
import { stepsText } from '../../controls/step-words.ts';
import type { Detail } from '../protocol.ts';
import { ControlButton } from './controls.tsx';
import { Mark, toneOf } from './marks.tsx';
import { ReleaseLabel } from './release-label.tsx';
import { ReturnButton, Timeline } from './releases.tsx';
import { Commits, describedIn } from './revision-info.tsx';
import { isRollingBack, isStopped } from './subject.ts';
import { spoken } from './words.ts';

interface Props {
  set: Detail;
  release: ReleaseView;
}

export function ReleaseButtons({ set, release }: Props): VNode {
  const { id, onSteps } = release;
  const canUndo = releaseBefore(set, release) ?? set.storedReleases?.find((stored) => stored.id < id);
  return (
    <>
      {!isStopped(release) && <ControlButton control={{ action: 'retry', release: id }}>Retry</ControlButton>}
      <ControlButton control={{ action: 'retryRollback', release: id }}>Retry rollback</ControlButton>
      <ControlButton control={{ action: 'abort', release: id }}>
        {isRollingBack(release) ? 'Abort rollback' : 'Abort'}
      </ControlButton>
      {canUndo && onSteps?.length !== 0 && (
        <ControlButton control={{ action: 'rollback', release: id }}>Roll back</ControlButton>
      )}
      <ControlButton control={{ action: 'redeploy', release: id }}>Redeploy</ControlButton>
    </>
  );
}

export function toneOfRelease(set: Detail, release: ReleaseView): string {
  return release.outcome ?? (release.stoppedAt ? 'RolledBack' : toneOf(verdictIn(set, release).phase));
}

export function InFlight({ set }: { set: Detail }): VNode {
  return (
    <section class="panel" aria-labelledby="in-flight">
      <h2 id="in-flight">Releases in flight</h2>
      {inFlight(set).map((release) => (
        <Row key={release.id} set={set} release={release} />
      ))}
    </section>
  );
}

function Row({ set, release }: Props): VNode {
  const { id, onSteps = [] } = release;
  const { phase, reason, message, step } = verdictIn(set, release);
  const queued = isQueued(set, release);
  const steps = step === undefined ? onSteps : [step];
  return (
    <div class="entry" role="group" aria-label={`Release ${id}`}>
      <details>
        <summary>
          <Mark state={queued ? 'Waiting' : toneOf(phase)} />
          <ReleaseLabel set={set} id={id} />
          <span class="muted count">
            {queued ? 'Queued' : spoken(reason)}
            {steps.length > 0 && `, ${stepsText(steps)}`}
          </span>
        </summary>
        {phase !== 'Halted' && <p>{message}</p>}
        <Commits sources={describedIn(release, releaseBefore(set, release))} />
        <Timeline release={release} tone={toneOfRelease(set, release)} />
      </details>
      {phase === 'Halted' && <p class="halt">{message}</p>}
      <div class="buttons">
        <ReleaseButtons set={set} release={release} />
        <ReturnButton set={set} id={id} />
      </div>
    </div>
  );
}
