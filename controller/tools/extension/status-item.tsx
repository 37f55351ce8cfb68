/** The item in an Application's status panel. */
import type { ComponentChildren, VNode } from 'preact';
import { Mark, toneOf } from '../dashboard/page/marks.tsx';
import type { RolloutOfApplication } from '../server/protocol.ts';
import type { StatusItemProps } from './argocd.ts';
import { keyOfSubject, subjectOf, type CallFailed } from './proxy.ts';
import { useStanding } from './standing.ts';
import { headlineOf, isWorthShowing, ownPartOf } from './words.ts';

const HINTS: Record<CallFailed['reason'], string> = {
  NotPermitted: 'No permission to see it',
  NotConfigured: 'Not set up in Argo CD',
  NoAnswer: 'The server does not answer',
  Refused: 'Not available',
};

/** A rollback goes through the steps from the last, so those before the open one have not passed it. */
const ROLLBACK = ['RollingBack', 'RolledBack'];

/** An Application that no set owns costs no call, and takes no room. */
export function StatusItem(props: StatusItemProps): VNode | null {
  const { application } = props;
  if (!application.metadata.ownerReferences?.some(({ kind }) => kind === 'ApplicationSet')) return null;
  return <OwnedItem key={keyOfSubject(subjectOf(application))} {...props} />;
}

function OwnedItem({ application, openFlyout }: StatusItemProps): VNode | null {
  const { answer, failure } = useStanding(subjectOf(application));
  if (!answer && failure) {
    return (
      <Item>
        <p class="muted">{HINTS[failure.reason]}</p>
        <button type="button" title={failure.message} onClick={() => openFlyout()}>
          See why
        </button>
      </Item>
    );
  }
  const rollout = answer?.rollout;
  if (!rollout || !isWorthShowing(rollout)) return null;
  const stale = failure?.message ?? answer.trouble;
  const isDoubtful = Boolean(stale) || (rollout.look === 'Unknown' && rollout.phase !== 'Unknown');
  return (
    <Item of={[rollout.set.name, rollout.lane].filter(Boolean).join(' › ')}>
      <button type="button" class="headline" title={rollout.message} onClick={() => openFlyout()}>
        <Mark state={isDoubtful ? 'Unknown' : toneOf(rollout.look)} />
        {headlineOf(rollout)}
      </button>
      <Steps rollout={rollout} />
      <p title={rollout.application.message}>{ownPartOf(rollout)}</p>
      {isDoubtful && (
        <p class="muted" title={stale}>
          This may be out of date
        </p>
      )}
    </Item>
  );
}

function Item({ of, children }: { of?: string; children: ComponentChildren }): VNode {
  return (
    <section class="item" aria-label="Rollout">
      <header>
        <b>ROLLOUT</b> <bdi>{of}</bdi>
      </header>
      {children}
    </section>
  );
}

/** A bar for each step, with a dot under the Application's own. */
function Steps({
  rollout: { steps, step: open, phase, reason, look, application },
}: {
  rollout: RolloutOfApplication;
}): VNode {
  const stateOf = (step: number): string | undefined => {
    if (step === open) return toneOf(look);
    return phase === 'Completed' || (open !== undefined && step < open && !ROLLBACK.includes(reason))
      ? 'Passed'
      : undefined;
  };
  return (
    <span class="steps" aria-hidden="true">
      {Array.from({ length: steps }, (_, index) => (
        <span key={index} data-state={stateOf(index + 1)} class={index + 1 === application.step ? 'own' : undefined} />
      ))}
    </span>
  );
}
