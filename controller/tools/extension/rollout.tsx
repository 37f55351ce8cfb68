/** An Application's rollout, live, with its diff and its controls. */
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { storesDiff } from '../../api/diff.ts';
import type { SetRef } from '../controls/control.ts';
import type { Transport } from '../dashboard/page/api.ts';
import { Changes } from '../dashboard/page/changes.tsx';
import { MissingLane, SetOrLanes, Steered } from '../dashboard/page/content.tsx';
import type { Permits } from '../dashboard/page/controls.tsx';
import { HostContext, type Host } from '../dashboard/page/host.tsx';
import { useLive, type Live } from '../dashboard/page/live.ts';
import { pageKeyOf } from '../dashboard/protocol.ts';
import { READING_EXTENSION, STEERING_EXTENSION, type GroupExtension } from '../server/protocol.ts';
import { whyOutOfReach } from '../server/reach.ts';
import type { StepView } from '../view/model.ts';
import { releaseOn } from '../view/releases.ts';
import { argocdUrl } from './argocd.ts';
import { extensionFor } from './extension-choice.ts';
import { Limits } from './limits.tsx';
import { CallFailed, callProxy, type Subject } from './proxy.ts';
import { askAgain, isLasting, useStanding } from './standing.ts';
import { useInvocable } from './steering.ts';

interface Props {
  /** It is read once, so give this component a key. */
  subject: Subject;
  /** The page around is that Application's. Its lane is then shown first, and its card is marked. */
  isOnShow: boolean;
}

export function RolloutOf(props: Props): VNode {
  const [subject] = useState(props.subject);
  const { answer, failure } = useStanding(subject, true);
  if (answer?.rollout) {
    const { set, lane } = answer.rollout;
    const start = { ...set, lane: props.isOnShow ? lane : undefined };
    return <Rollout {...props} subject={subject} start={start} groupExtensions={answer.groupExtensions} />;
  }
  if (failure) return <Unavailable failure={failure} />;
  const what = props.isOnShow ? `${subject.name} is in no rollout.` : 'rollingsync has no rollout for this set.';
  return <p class="nothing">{answer ? what : 'Loading…'}</p>;
}

function Unavailable({ failure }: { failure: unknown }): VNode {
  return (
    <section class="verdict" data-state="Unknown" role="alert">
      <h2>The rollout can’t be shown</h2>
      <p>{explained(failure)}</p>
    </section>
  );
}

function explained(failure: unknown): string {
  return failure instanceof CallFailed ? failure.message : 'The connection to rollingsync server is lost.';
}

function Rollout(props: Props & { start: SetRef; groupExtensions: GroupExtension[] }): VNode {
  const { subject, isOnShow } = props;
  const [page, open] = useState(props.start);
  const choice = useRef<(gate: StepView | undefined) => string | undefined>(() => undefined);
  const host = useMemo((): Host => {
    const transport: Transport = {
      read: (path, signal) => callProxy(READING_EXTENSION, subject, path, { signal }),
      steer: (path, body, gate) =>
        callProxy(choice.current(gate) ?? STEERING_EXTENSION, subject, path, { method: 'POST', body }),
    };
    return {
      transport,
      open: ({ namespace, name, lane }) => open({ namespace, name, lane }),
      showsCommands: false,
      application: isOnShow ? subject.name : undefined,
    };
  }, [subject, isOnShow]);
  const live = useLive(host.transport, page);
  const { session, detail } = live;
  const groupExtensions = session?.groupExtensions ?? props.groupExtensions;
  const invocable = useInvocable(subject, groupExtensions);
  choice.current = (gate) => extensionFor(gate, { user: session?.user, groupExtensions, invocable: invocable ?? [] });
  useEffect(askAgain, [detail?.phase, detail?.reason, detail?.step]);
  const isCurrent = live.about === pageKeyOf(page);
  const permits: Permits = (control, gate, allLanes) =>
    choice.current(gate) !== undefined && !whyOutOfReach(control, hiddenFrom(live, allLanes), live.applications);
  const fault = live.link === 'lost' ? explained(live.failure) : live.trouble;
  // Links to other Applications stay at the address by which the user has reached Argo CD.
  const shown = { ...live, session: session && { ...session, argocdUrl: argocdUrl() } };
  if (isLasting(live.failure) || (fault && !isCurrent)) return <Unavailable failure={live.failure} />;
  return (
    <HostContext.Provider value={host}>
      {fault && (
        <p class="fault" role="alert">
          Out of date. {fault}
        </p>
      )}
      <Steered key={pageKeyOf(page)} live={live} permits={isCurrent && invocable?.length ? permits : undefined}>
        {!isCurrent && <p class="nothing">Loading…</p>}
        {isCurrent && !detail && <Missing page={page} />}
        {isCurrent && (
          <SetOrLanes live={shown}>
            <Limits live={live} invocable={invocable} />
            <NextChanges live={live} application={host.application} />
          </SetOrLanes>
        )}
      </Steered>
    </HostContext.Provider>
  );
}

/** A lane may be shown whole while its set is not, and the server then says no more than that. */
function hiddenFrom({ detail }: Live, allLanes: boolean): NonNullable<Live['detail']>['hidden'] {
  const hidden = detail?.hidden;
  return hidden && allLanes ? { ...hidden, applications: Math.max(hidden.applications, 1) } : hidden;
}

function Missing({ page }: { page: SetRef }): VNode {
  return page.lane === undefined ? <p class="nothing">The rollout is gone.</p> : <MissingLane lane={page} />;
}

/** The diff of the open step, or else of the Application's own if that is still to come. Those who can't approve see it too. */
function NextChanges({ live, application }: { live: Live; application: string | undefined }): VNode | null {
  const { detail: set, applications } = live;
  if (!set || set.laneSummary) return null;
  const own = applications.find(({ name }) => name === application)?.step;
  const withDiff = set.steps.filter(({ gates }) => storesDiff(gates));
  const step =
    withDiff.find(({ state }) => state === 'Open') ??
    withDiff.find(({ step, state }) => step === own && state === 'Waiting');
  const release = step && releaseOn(set, step);
  if (!release) return null;
  return (
    <div class="panel next">
      <Changes key={`${release.startedAt} ${step.step} ${step.members}`} set={set} release={release} step={step.step} />
    </div>
  );
}
