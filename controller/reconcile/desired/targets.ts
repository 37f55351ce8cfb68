import type { Observed } from '../../argocd/application/observed.ts';
import { unknownSourceField } from '../../argocd/application/sources.ts';
import { targetOf, updateOf, type Target, type WriteRules } from '../../argocd/application/target.ts';
import { messageOf } from '../../lib/errors.ts';
import { share } from '../../lib/share.ts';
import { excerpt } from '../../lib/text.ts';
import { mapInSlices, timeSlices } from '../../lib/time-slices.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Entry } from './entries.ts';
import type { ApplyUpdates, UpdateOutcome } from './ignore-rules.ts';

export interface Pair {
  entry: Entry;
  live: Observed | undefined;
}

/** It is valid for as long as the entry is the same, and the live Application has this `shape`. */
export interface MadeTarget {
  entry: Entry;
  shape: string | undefined;
  target?: Target;
  problem?: string;
  /** The problem is that of the ignore rules, and may be gone at the next try. */
  mayRetry?: boolean;
}

/** One for each pair, in the same order. */
export async function makeTargets(pairs: Pair[], rules: WriteRules, applyUpdates: ApplyUpdates): Promise<MadeTarget[]> {
  const pause = timeSlices();
  const updates = await mapInSlices(pairs, ({ entry, live }) => live && updateOf(entry.desired, live, rules), pause);
  const outcomes = await applyUpdates(updates.flatMap((one) => (one && one.live !== one.desired ? one : [])));
  let last: Target | undefined;
  const make = (pair: Pair, index: number): MadeTarget => {
    const update = updates[index];
    const made = targetFor(pair, rules, update && (outcomes.get(update) ?? update.live));
    if (made.target) last = made.target = withSharedParts(made.target, pair, last);
    return made;
  };
  return mapInSlices(pairs, make, pause);
}

/** A target mostly equals the live Application, and differs little from the target before it. */
function withSharedParts(target: Target, { entry, live }: Pair, last: Target | undefined): Target {
  target.metadata = share(target.metadata, live?.metadata, last?.metadata);
  target.spec = share(target.spec, entry.desired.spec, live?.spec);
  target.sourceKeys = share(target.sourceKeys, last?.sourceKeys);
  target.automation = share(target.automation, last?.automation);
  return target;
}

function targetFor({ entry, live }: Pair, rules: WriteRules, updated: UpdateOutcome | undefined): MadeTarget {
  const shape = live?.shape;
  if (updated instanceof Error) return { entry, shape, problem: excerpt(messageOf(updated)), mayRetry: true };
  try {
    const target = targetOf(entry.desired, live, rules, updated);
    // Only an Application in a step has its revisions pinned.
    const field = rules.rolling && entry.step !== UNSELECTED ? unknownSourceField(target.spec) : undefined;
    if (field === undefined) return { entry, shape, target };
    const problem = `this version of rollingsync doesn't know ${excerpt(field)}, which may change the revision to deploy`;
    return { entry, shape, problem };
  } catch (error) {
    return { entry, shape, problem: excerpt(messageOf(error)) };
  }
}
