/** The dialog that asks before a control is sent. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../../lib/errors.ts';
import { cautionAfterStop, cautionFor } from '../../controls/caution.ts';
import { commandFor, type Control } from '../../controls/control.ts';
import type { ApplicationView } from '../../view/model.ts';
import type { ControlRequest, Detail } from '../protocol.ts';
import { sendControl } from './api.ts';
import { Changes } from './changes.tsx';
import { closeDialog, Dialog } from './dialog.tsx';
import { Commits, describedIn } from './revision-info.tsx';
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
}

/** These controls are not tied to a release. */
export function isReleaseIndependent({ action }: Control): boolean {
  return ['pause', 'resume', 'hold', 'unhold', 'approveDeletions'].includes(action);
}

function requestOf({ set, control }: Question): ControlRequest {
  const { namespace, name, uid, setDeleted, release } = set;
  if (isReleaseIndependent(control) || !release)
    return { set: { namespace, name }, control, seen: { uid, setDeleted } };
  const pinned = [...new Set(release.sources.map(({ revision }) => revision))].slice(0, MAX_REVISIONS);
  const revisions = control.action === 'promote' && pinned.length > 0 ? pinned : undefined;
  const members = set.steps.find(({ step }) => step === control.step)?.members;
  return {
    set: { namespace, name },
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

const ON_A_DELETED_SET: Partial<Record<Control['action'], string>> = {
  pause: 'No more of its Applications are deleted, until it is resumed.',
  resume: 'The set has been deleted, so the deletion of its Applications goes on. This cannot be undone.',
  hold: 'It is not deleted with its set, until the hold is lifted.',
  unhold: 'The set has been deleted, so what this hold keeps is deleted too. This cannot be undone.',
  approveDeletions: 'The Applications of the deleted set are deleted. This cannot be undone.',
};

export const isRollingBack = ({ allowedRequests }: Detail): boolean => allowedRequests.includes('retryRollback');
export const isStopped = ({ allowedRequests }: Detail): boolean => allowedRequests.includes('redeploy');

function effectOf({ set, control: { action } }: Question): string {
  const special = set.setDeleted ? ON_A_DELETED_SET[action] : isRollingBack(set) ? IN_A_ROLLBACK[action] : undefined;
  return special ?? WORDING[action][1];
}

/** What the state of the rollout adds to the effect. */
function cautionsOf({ set, applications, control }: Question): string[] {
  const { action } = control;
  const stop = set.reason === 'Aborted' ? 'abort' : 'rollback';
  const waitsForResume = ['approve', 'approveDeletions', 'promote', 'retry', 'retryRollback', 'redeploy', 'rollback'];
  return [
    !isStopped(set) && !set.setDeleted && cautionFor(control, applications),
    cautionAfterStop(control, set.history),
    action === 'redeploy' && `This ends the ${stop}.`,
    action === 'redeploy' && set.release?.heldBack && heldBackCaution(set.release.heldBack.revisions),
    action === 'promote' && isStopped(set) && `This is the revision that the ${stop} stopped.`,
    set.paused && waitsForResume.includes(action) && 'The rollout is paused, so this happens once it is resumed.',
  ].filter((caution) => typeof caution === 'string');
}

function heldBackCaution(revisions: string[]): string {
  const newer = revisions.length > 0 ? revisions.map(shortRevision).join(', ') : 'the change to the set';
  return `It starts a new release, which also has what was held back: ${newer}.`;
}

function subjectOf({ set, control }: Question): string {
  const { action, step, application, cluster } = control;
  if (action === 'approveDeletions') return `${number(set.heldDeletion?.count ?? 0)} Applications of ${set.name}`;
  const ofRollback = action === 'retryRollback' || (action === 'abort' && isRollingBack(set));
  const release = !isReleaseIndependent(control) && `${ofRollback ? 'the rollback of ' : ''}release ${set.release?.id}`;
  const part = cluster ? `cluster ${cluster}` : step ? `step ${step}` : release;
  return application ?? (part ? `${part} of ${set.name}` : set.name);
}

function isDangerous({ set, control: { action } }: Question): boolean {
  if (action === 'resume' || action === 'unhold') return set.setDeleted === true;
  return ['approveDeletions', 'promote', 'redeploy', 'abort', 'rollback'].includes(action);
}

/** The step whose diff says what the control lets through. */
function reviewedStep({ applications, control: { action, step, application } }: Question): number | undefined {
  if (action !== 'approve' && action !== 'promote') return undefined;
  const found = step ?? applications.find(({ name }) => name === application)?.step;
  return found !== undefined && found > 0 ? found : undefined;
}

function Revisions({ set }: { set: Detail }): VNode {
  return (
    <ul class="revisions" aria-label="Revisions">
      {set.release?.sources.map(({ repoURL, chart, targetRevision, revision, subject }, index) => (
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

function Consequences({ question }: { question: Question }): VNode {
  const { action } = question.control;
  return (
    <>
      <p>{effectOf(question)}</p>
      {action === 'approve' && question.set.release && (
        <Commits sources={describedIn(question.set.release, question.set.history[0])} />
      )}
      {(action === 'promote' || action === 'redeploy') && <Revisions set={question.set} />}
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

interface ConfirmProps {
  question: Question;
  onDone: (message: string) => void;
  onClose: () => void;
}

export function Confirm({ question, onDone, onClose }: ConfirmProps): VNode {
  const [reason, setReason] = useState('');
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState('');
  const request = requestOf({ ...question, control: { ...question.control, reason: reason.trim() || undefined } });
  const { action, release } = request.control;
  const [verb] = WORDING[action];
  const step = reviewedStep(question);
  const submit = async (form: HTMLFormElement): Promise<void> => {
    setBusy(true);
    try {
      onDone(await sendControl(request));
      // The outcome shows on the page, so the Application's dialog beneath this one closes too.
      if (form.isConnected) for (const dialog of [...document.querySelectorAll('dialog')].reverse()) dialog.close();
    } catch (error) {
      (form.isConnected ? setFailure : onDone)(messageOf(error));
      setBusy(false);
    }
  };
  return (
    <Dialog title={`${verb} ${subjectOf(question)}?`} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) void submit(event.currentTarget);
        }}
      >
        <Consequences question={question} />
        {step !== undefined && <Changes set={question.set} step={step} application={request.control.application} />}
        <label>
          Reason, for the history{action === 'promote' ? '' : ' (optional)'}
          <input
            autofocus
            maxLength={256}
            required={action === 'promote'}
            onInput={(event) => setReason(event.currentTarget.value)}
          />
        </label>
        <pre>{commandFor(request.set, request.control)}</pre>
        {failure && <p role="alert">{failure}</p>}
        {busy && <p class="caution">This has been sent, and closing the dialog does not take it back.</p>}
        <footer>
          {release && <span class="muted">For release {release}</span>}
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
