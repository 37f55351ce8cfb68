import type { NotifyEvent } from '../../api/policy.ts';
import { subjectAndAuthor } from '../../api/revision-info.ts';
import type { Action, DescribedRevision } from '../../api/rollout.ts';
import { escaped, withoutMarkup } from './chat-text.ts';

export interface Notice extends Pick<Action, 'by' | 'verified' | 'via' | 'reason'> {
  event: NotifyEvent;
  set: string;
  namespace: string;
  lane?: string;
  /** 0 if there is none. */
  release: number;
  step?: number;
  revision?: string;
  message: string;
  /** The names and reasons that the message may quote. */
  quoted?: string[];
  revisionInfo?: DescribedRevision;
  /** Those that were promoted or skipped by name. */
  applications?: string[];
  /** The command that gives the approval. */
  command?: string;
  link?: string;
}

const MAX_MESSAGE = 3000;

const HEADLINES: Record<NotifyEvent, string> = {
  started: 'started',
  stepOpened: 'opened a step',
  approvalNeeded: 'needs approval',
  halted: 'halted',
  rolledBack: 'was rolled back',
  completed: 'completed',
  promoted: 'was promoted',
  skipped: 'skips Applications',
  aborted: 'was aborted',
  paused: 'was paused',
  resumed: 'was resumed',
};

/** Slack shows `text` and ignores the fields that it doesn't know, which are for other receivers. */
export function payloadOf({ quoted = [], ...notice }: Notice): string {
  const { message, revisionInfo, command, link } = notice;
  const lines = [
    headlineOf(notice),
    revisionInfo && [subjectAndAuthor(revisionInfo), revisionInfo.link].filter(Boolean).join(' '),
    shortened(withoutMarkup(message, quoted)),
    command && `To approve: ${command}`,
    link,
  ];
  const text = escaped(lines.filter(Boolean).join('\n'));
  return JSON.stringify({ text, mrkdwn: false, ...notice, message: shortened(message) });
}

function headlineOf({ event, set, namespace, lane, release, step, revision }: Notice): string {
  // A pause outlasts the release that it finds.
  const subject = event === 'paused' || event === 'resumed' ? 'the rollout' : `release ${release}`;
  const details = [step !== undefined && `step ${step}`, revision && `revision ${revision}`].filter(Boolean).join(', ');
  return `${namespace}/${set}${lane === undefined ? '' : `, lane ${lane}`}: ${subject} ${HEADLINES[event]}${details && ` (${details})`}`;
}

function shortened(message: string): string {
  return message.length > MAX_MESSAGE ? `${message.slice(0, MAX_MESSAGE).replace(/\p{Cs}$/u, '')}…` : message;
}
