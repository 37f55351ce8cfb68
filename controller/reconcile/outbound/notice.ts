import type { NotifyEvent } from '../../api/policy.ts';
import { subjectAndAuthor } from '../../api/revision-info.ts';
import type { DescribedRevision } from '../../api/rollout.ts';

export interface Notice {
  event: NotifyEvent;
  set: string;
  namespace: string;
  lane?: string;
  release: number;
  step?: number;
  revision?: string;
  message: string;
  revisionInfo?: DescribedRevision;
}

const MAX_MESSAGE = 3000;

const HEADLINES: Record<NotifyEvent, string> = {
  started: 'started',
  stepOpened: 'opened a step',
  approvalNeeded: 'needs approval',
  halted: 'halted',
  rolledBack: 'was rolled back',
  completed: 'completed',
};

/** Slack shows `text` and ignores the fields that it doesn't know, which are for other receivers. */
export function payloadOf(notice: Notice): string {
  const { event, set, namespace, lane, release, step, revision, message: whole, revisionInfo } = notice;
  const message = whole.length > MAX_MESSAGE ? `${whole.slice(0, MAX_MESSAGE).replace(/\p{Cs}$/u, '')}…` : whole;
  const details = [step !== undefined && `step ${step}`, revision && `revision ${revision}`].filter(Boolean).join(', ');
  const headline = `${namespace}/${set}${lane === undefined ? '' : `, lane ${lane}`}: release ${release} ${HEADLINES[event]}${details && ` (${details})`}`;
  const commit = revisionInfo && [subjectAndAuthor(revisionInfo), revisionInfo.link].filter(Boolean).join(' ');
  const text = escaped([headline, commit, message].filter(Boolean).join('\n'));
  return JSON.stringify({
    text,
    mrkdwn: false,
    event,
    set,
    namespace,
    lane,
    release,
    step,
    revision,
    message,
    revisionInfo,
  });
}

/** Slack reads `<…>` as a link or a mention even with `mrkdwn` off. */
function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
