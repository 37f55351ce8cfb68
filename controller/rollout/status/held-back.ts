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

function notice({ reason, revisions, applications = [], cause }: HeldBack, release: Release): string {
  const subject =
    revisions.length > 0 ? `The newer revision ${formatList(revisions.map(shortRevision))}` : 'The change to the set';
  if (reason === 'Rendering')
    return `${subject} is being rendered, to see whether it changes what release ${release.id} changed.`;
  const names =
    applications.length > 3 ? `${applications.slice(0, 3).join(', ')} and others` : formatList(applications);
  const why = {
    SameManifests: `it changes nothing in the Applications that release ${release.id} changed${names && ` (${names})`}`,
    PartialRevert: `it reverts release ${release.id} only in earlier steps, and ${names} would still get that change`,
    RenderingFailed: `its manifests can't be compared with the release's (${cause})`,
  }[reason];
  const override = stopOf(release) ? ` "rollingsync redeploy" rolls it out all the same, with the stopped change.` : '';
  return `${subject} is held back, since ${why}.${override}`;
}
