/** What a release's commits say about themselves. Their authors wrote it, so it is only ever text. */
import type { VNode } from 'preact';
import { describedSources } from '../../../api/revision-info.ts';
import type { ReleaseView, SourceView } from '../../view/model.ts';
import { moment, shortRevision } from './words.ts';

/** Those that are new since the previous release come first. */
export function describedIn(release: ReleaseView, previous: ReleaseView | undefined): SourceView[] {
  return describedSources(release.sources, previous?.sources).filter(
    ({ subject, author, link }) => subject ?? author ?? link,
  );
}

export function Commits({ sources }: { sources: SourceView[] }): VNode | null {
  if (sources.length === 0) return null;
  return (
    <ul class="commits" aria-label="Commits">
      {sources.map(({ revision, subject, author, date, link }, index) => {
        const code = <code title={revision}>{shortRevision(revision)}</code>;
        return (
          <li key={index}>
            {link ? (
              <a class="outward" href={link} target="_blank" rel="noreferrer">
                {code}
              </a>
            ) : (
              code
            )}{' '}
            <bdi>{subject}</bdi> <bdi class="muted">{[author, date && moment(date)].filter(Boolean).join(', ')}</bdi>
          </li>
        );
      })}
    </ul>
  );
}
