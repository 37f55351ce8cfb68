/** With several releases in flight, the status is that of the release which most needs attention. */
import { formatList } from '../../lib/text.ts';
import { queueOf, type Releases } from '../release/in-flight.ts';
import { lacksApproval } from '../stage/entry-gates.ts';
import type { LanePlan } from '../stage/lane.ts';
import { stagesOn } from '../stage/passes.ts';
import type { ShownRelease } from './rollout-progress.ts';
import type { Verdict } from './verdict.ts';

/** `releases` are in the order of their stages. Among equals the one that is furthest along counts, since it changes least often. */
export function headlineOf<Shown extends ShownRelease>(releases: [Shown, ...Shown[]]): Shown {
  const isHalted = ({ verdict }: Shown): boolean => verdict.phase === 'Halted';
  // A release that is aborted or rolled back is to be replaced, so what matters is how the next one fares.
  const hasEnded = ({ position }: Shown): boolean => position.release.mode !== 'forward' && !position.open;
  const furthest = releases.findLast(({ position, awaited }) => position.open !== undefined || awaited.length > 0);
  // The prerequisite may in turn wait for a newer release of this lane, so a release that needs a person goes first.
  const mayUnblock = furthest?.verdict.reason === 'Prerequisite' ? releases.findLast(needsAPerson) : undefined;
  return (
    releases.findLast((one) => isHalted(one) && !hasEnded(one)) ??
    mayUnblock ??
    furthest ??
    releases.findLast(isHalted) ??
    releases[0]
  );
}

const needsAPerson = ({ verdict }: ShownRelease): boolean => ['Approval', 'ManualSync'].includes(verdict.reason);

/** Names the release, and what is queued for a step that it has halted. */
export function amongOthers({ verdict, position }: ShownRelease, state: Releases, lane: LanePlan): Verdict {
  const { id } = position.release.stored;
  const message = verdict.message.replace(/^Step /, `Release ${id}, step `);
  const [offer] = (verdict.phase === 'Halted' ? stagesOn(position, lane) : []).flatMap((stage) => {
    const { step } = stage;
    const queued = queueOf(state, step).filter((release) => release.id !== id);
    const unapproved = queued.every((release) => lacksApproval(release, stage));
    return queued.length > 0 ? { step, unapproved, ids: queued.map((release) => String(release.id)) } : [];
  });
  if (!offer) return { ...verdict, message };
  const releases = `${offer.ids.length > 1 ? 'releases' : 'release'} ${formatList(offer.ids)}`;
  const advice = offer.unapproved ? `, waiting for "rollingsync approve --step ${offer.step}"` : '';
  return { ...verdict, message: `${message} Queued for step ${offer.step}: ${releases}${advice}.` };
}
