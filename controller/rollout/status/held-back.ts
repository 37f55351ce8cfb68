import type { HeldBack, Release } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { shortRevision, stopOf } from '../release/release.ts';
import type { Verdict } from './verdict.ts';

/** Adds to the message why something newer than the release is not rolled out. */
export function withHeldBackNotice(verdict: Verdict, release: Release): Verdict {
  return release.heldBack
    ? { ...verdict, message: `${verdict.message} ${notice(release.heldBack, release)}` }
    : verdict;
}

function notice({ reason, revisions, cause }: HeldBack, release: Release): string {
  const subject =
    revisions.length > 0 ? `The newer revision ${formatList(revisions.map(shortRevision))}` : 'The change to the set';
  if (reason === 'Rendering')
    return `${subject} is being rendered, to see whether it changes what release ${release.id} changed.`;
  const why =
    reason === 'SameManifests'
      ? `it changes nothing in the Applications that release ${release.id} changed`
      : `its manifests can't be compared with the release's (${cause})`;
  const override = stopOf(release) ? ` "rollingsync redeploy" rolls it out all the same, with the stopped change.` : '';
  return `${subject} is held back, since ${why}.${override}`;
}
