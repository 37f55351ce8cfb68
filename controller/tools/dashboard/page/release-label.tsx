import type { VNode } from 'preact';
import { headlineOf } from '../../view/releases.ts';
import type { Detail } from '../protocol.ts';
import { shortRevision } from './words.ts';

/** A release's number, commit and subject. */
export function ReleaseLabel({ set, id }: { set: Detail; id: number }): VNode {
  const { revision, subject } = headlineOf(set, id);
  return (
    <span class="release">
      <b>#{id}</b> {revision && <code title={revision}>{shortRevision(revision)}</code>}{' '}
      {subject && <bdi title={subject}>{subject}</bdi>}
    </span>
  );
}
