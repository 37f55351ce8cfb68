/** The dialog that asks before a control is sent. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { cautionForApproving, cautionForReturning, cautionInFlight } from '../../controls/caution.ts';
import { commandFor, type Control } from '../../controls/control.ts';
import type { ApplicationView, ReleaseView } from '../../view/model.ts';
import { newestFirst, releaseBefore, verdictIn } from '../../view/releases.ts';
import type { ControlRequest, Detail } from '../protocol.ts';
import { sendControl } from './api.ts';
import { Approvals, Requirement } from './approvers.tsx';
import { Changes } from './changes.tsx';
import { closeDialog, Dialog } from './dialog.tsx';
import { useHost } from './host.tsx';
import { cautionsInLanes } from './lane-cautions.ts';
import { ReturnChoice } from './return-choice.tsx';
import { Commits, describedIn } from './revision-info.tsx';
import { useSending } from './sending.ts';
import { gateOf, isReleaseIndependent, isRollingBack, isStopped, releaseOf } from './subject.ts';
import { number, shortRevision } from './words.ts';

/**
 * The most revisions that a request accepts. Naming any of the release's revisions ties the promotion to that release.
 */
const MAX_REVISIONS = 20;

export interface Question {
  /** The set as it was when the button was pressed. */
  set: Detail;
  applications: ApplicationView[];
  control: Control;
  /** `set` is a lane, and the control is for the whole set. */
  allLanes?: boolean;
}

function requestOf({ set, control, allLanes }: Question): ControlRequest {
  const { namespace, name, uid, setDeleted } = set;
  const ref = { namespace, name, lane: allLanes ? undefined : set.lane };
  const release = releaseOf(set, control);
  if (isReleaseIndependent(control) || !release) return { set: ref, control, seen: { uid, setDeleted } };
  const pinned = [...new Set(release.sources.map(({ revision }) => revision))].slice(0, MAX_REVISIONS);
  const revisions = control.action === 'promote' && pinned.length > 0 ? pinned : undefined;
  const members = set.steps.find(({ step }) => step === control.step)?.members;
  return {
    set: ref,
    control: { ...control, release: release.id, attempt: release.attempt, revisions },
    seen: { uid, setDeleted, startedAt: release.startedAt, members },
  };
}

const WORDING: Record<Control['action'], [verb: string, effect: string]> = {
  pause: ['Pause', 'No new sync starts, self-heal included. Running ones finish.'],
  resume: ['Resume', 'The rollout goes on from where it stands.'],
  approve: ['Approve', 'The step may open, for this attempt at the release only.'],
  approveDeletions: ['Delete', 'The Applications that the set no longer generates are deleted. This cannot be undone.'],
  promote: ['Promote', 'It gets the newest spec and exactly this revision, out of order. Nothing else moves on.'],
  skip: ['Skip', 'It no longer blocks this release.'],
  hold: ['Hold', 'It is neither touched nor waited for, until the hold is lifted.'],
  unhold: ['Lift the hold on', 'It takes part in the rollout again.'],
  retry: ['Retry', 'What has failed is tried again.'],
  retryRollback: ['Retry', 'What has failed to roll back is synced again. The rollback goes on.'],
  redeploy: ['Redeploy', 'This revision rolls out again, without earlier approvals, promotions and skips.'],
  abort: ['Abort', 'The release ends where it is, and its running syncs are terminated.'],
  rollback: ['Roll back', 'The Applications that it has reached return to what they ran before, last step first.'],
};

const IN_A_ROLLBACK: Partial<Record<Control['action'], string>> = {
  skip: 'The rollback goes on without it, so it keeps what it runs now.',
  abort: 'The rollback ends where it is. Applications that have not returned yet keep this release.',
};

const AMONG_SEVERAL: Partial<Record<Control['action'], string>> = {
  rollback: 'The steps that are on this release return to what they ran before, last step first. The others stay.',
};

const ON_A_DELETED_SET: Partial<Record<Control['action'], string>> = {
  pause: 'No more of its Applications are deleted, until it is resumed.',
  resume: 'The set has been deleted, so the deletion of its Applications goes on. This cannot be undone.',
  hold: 'It is not deleted with its set, until the hold is lifted.',
  unhold: 'The set has been deleted, so what this hold keeps is deleted too. This cannot be undone.',
  approveDeletions: 'The Applications of the deleted set are deleted. This cannot be undone.',
};

const AMONG_APPROVERS = 'The step may open once it has all its approvals, for this attempt at the release only.';

const SENT = 'This has been sent, and closing the dialog does not take it back.';

const RETURNING =
  'The steps return to its specs and revisions, last step first. The next release needs an approval to enter them.';

function effectOf({ set, control }: Question): string {
  const { action, to } = control;
  if (to !== undefined) return RETURNING;
  if (action === 'approve' && gateOf(set, [], control)?.approvers) return AMONG_APPROVERS;
  const inRollback = isRollingBack(releaseOf(set, control)) ? IN_A_ROLLBACK[action] : undefined;
  const special = set.setDeleted
    ? ON_A_DELETED_SET[action]
    : (inRollback ?? (set.earlierReleases && AMONG_SEVERAL[action]));
  return special ?? WORDING[action][1];
}

/** What the state of the rollout adds to the effect. */
function cautionsOf({ set, applications, control, allLanes }: Question): string[] {
  const { action } = control;
  const release = releaseOf(set, control);
  const stop = verdictIn(set, release).reason === 'Aborted' ? 'abort' : 'rollback';
  const waitsForResume = ['approve', 'approveDeletions', 'promote', 'retry', 'retryRollback', 'redeploy', 'rollback'];
  return [
    !set.setDeleted && cautionInFlight(control, newestFirst(set), applications, set.steps),
    ...cautionsInLanes(set, applications, control, allLanes),
    cautionForApproving(control, newestFirst(set)),
    cautionForReturning(control, newestFirst(set), applications),
    action === 'redeploy' && `This ends the ${stop}.`,
    action === 'redeploy' && release?.heldBack && heldBackCaution(release.heldBack.revisions),
    action === 'promote' && isStopped(release) && `This is the revision that the ${stop} stopped.`,
    set.paused && waitsForResume.includes(action) && 'The rollout is paused, so this happens once it is resumed.',
  ].filter((caution) => typeof caution === 'string');
}

function heldBackCaution(revisions: string[]): string {
  const newer = revisions.length > 0 ? revisions.map(shortRevision).join(', ') : 'the change to the set';
  return `It starts a new release, which also has what was held back: ${newer}.`;
}

/** The set or the lane that the control is for. */
function scopeOf({ set, allLanes }: Question): string {
  if (set.lane !== undefined && !allLanes) return `lane ${set.lane} of ${set.name}`;
  return (set.lane ?? set.laneSummary) ? `all lanes of ${set.name}` : set.name;
}

function subjectOf(question: Question): string {
  const { set, control } = question;
  const { action, step, application, cluster, to } = control;
  const scope = scopeOf(question);
  const within = scope === set.name ? 'of' : 'in';
  if (to !== undefined) return `${scope} to release ${to}`;
  const own = releaseOf(set, control);
  if (action === 'approveDeletions') return `${number(set.heldDeletion?.count ?? 0)} Applications of ${set.name}`;
  const ofRollback = action === 'retryRollback' || (action === 'abort' && isRollingBack(own));
  const release = !isReleaseIndependent(control) && `${ofRollback ? 'the rollback of ' : ''}release ${own?.id}`;
  if (step && set.earlierReleases) return `${release} for step ${step} ${within} ${scope}`;
  const part = cluster ? `cluster ${cluster}` : step ? `step ${step}` : release;
  return application ?? (part ? `${part} ${within} ${scope}` : scope);
}

function isDangerous({ set, control: { action } }: Question): boolean {
  if (action === 'resume' || action === 'unhold') return set.setDeleted === true;
  return ['approveDeletions', 'promote', 'redeploy', 'abort', 'rollback'].includes(action);
}

function Revisions({ release }: { release: ReleaseView | undefined }): VNode {
  return (
    <ul class="revisions" aria-label="Revisions">
      {release?.sources.map(({ repoURL, chart, targetRevision, revision, subject }, index) => (
        <li key={index}>
          <code title={revision}>{shortRevision(revision)}</code> {subject && <bdi>{subject} </bdi>}
          <span class="muted">
            {chart ?? (targetRevision || 'HEAD')} of {repoURL}
          </span>
        </li>
      ))}
    </ul>
  );
}

function Approvers({ question: { set, applications, control } }: { question: Question }): VNode | null {
  const { approvers, onRelease } = gateOf(set, applications, control) ?? {};
  if (!approvers) return null;
  const isCounted = control.action === 'approve' && releaseOf(set, control)?.id === onRelease;
  return isCounted ? <Approvals counts={approvers} /> : <Requirement counts={approvers} />;
}

function Consequences({ question }: { question: Question }): VNode {
  const { action } = question.control;
  const release = releaseOf(question.set, question.control);
  return (
    <>
      <p>{effectOf(question)}</p>
      {action === 'approve' && release && (
        <Commits sources={describedIn(release, releaseBefore(question.set, release))} />
      )}
      {(action === 'promote' || action === 'redeploy') && <Revisions release={release} />}
      <Approvers question={question} />
      {action === 'approveDeletions' && (
        <ul class="names" aria-label="Applications to delete" tabIndex={0}>
          {question.set.heldDeletion?.applications.map((name) => (
            <li key={name}>{name}</li>
          ))}
        </ul>
      )}
      {cautionsOf(question).map((caution) => (
        <p key={caution} class="caution">
          {caution}
        </p>
      ))}
    </>
  );
}

function ReasonField({ required, onInput }: { required: boolean; onInput: (reason: string) => void }): VNode {
  return (
    <label>
      Reason, for the history{required ? '' : ' (optional)'}
      <input autofocus maxLength={256} required={required} onInput={(event) => onInput(event.currentTarget.value)} />
    </label>
  );
}

interface ConfirmProps {
  question: Question;
  /** What the page shows now. */
  shown: Detail | undefined;
  onDone: (message: string) => void;
  onClose: () => void;
}

export function Confirm({ question: asked, shown, onDone, onClose }: ConfirmProps): VNode {
  const { transport, showsCommands } = useHost();
  const [control, setControl] = useState(asked.control);
  const question = { ...asked, control };
  const [reason, setReason] = useState('');
  const { form, busy, reply, failure, send } = useSending(asked.set, shown, onDone);
  const request = requestOf({ ...question, control: { ...control, reason: reason.trim() || undefined } });
  const { action, release } = request.control;
  const [verb] = WORDING[action];
  const gate = gateOf(asked.set, asked.applications, control);
  return (
    <Dialog title={`${verb} ${subjectOf(question)}?`} onClose={onClose}>
      <form
        ref={form}
        onSubmit={(event) => {
          event.preventDefault();
          send(() => sendControl(transport, request, gate));
        }}
      >
        <Consequences question={question} />
        <ReturnChoice set={asked.set} control={control} onChange={setControl} />
        {gate && (
          <Changes
            set={asked.set}
            release={releaseOf(asked.set, control)}
            step={gate.step}
            application={control.application}
          />
        )}
        <ReasonField required={action === 'promote'} onInput={setReason} />
        {showsCommands && <pre>{commandFor(request.set, request.control)}</pre>}
        {failure && <p role="alert">{failure}</p>}
        {busy && <p class="caution">{reply?.message ?? SENT}</p>}
        <footer>
          {release && !control.to && <span class="muted">For release {release}</span>}
          <button type="button" onClick={closeDialog}>
            {busy ? 'Close' : 'Cancel'}
          </button>
          <button class={isDangerous(question) ? 'danger' : 'primary'} aria-disabled={busy}>
            {action === 'unhold' ? 'Lift' : verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
