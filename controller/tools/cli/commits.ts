import { describedSources, subjectAndAuthor } from '../../api/revision-info.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { ReleaseView } from '../view/model.ts';
import { wrapText } from './columns.ts';
import { styled, type Line } from './text.ts';

/** The subject, author and link of each of a release's revisions, those that are new since `previous` first. */
export function commitLines(
  { sources }: ReleaseView,
  previous: ReleaseView | undefined,
  { indent, width }: { indent: number; width: number },
): Line[] {
  const margin = ' '.repeat(indent);
  const described = describedSources(sources, previous?.sources);
  return described.flatMap((source) => {
    const text = subjectAndAuthor(source);
    // With one revision, the line above has named it.
    const label = described.length > 1 ? `${shortRevision(source.revision)}: ` : '';
    const lines = text ? wrapText(label + text, width - indent).map((line) => [margin, line]) : [];
    return source.link ? [...lines, [margin, styled('dim', source.link)]] : lines;
  });
}
