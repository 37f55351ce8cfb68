/** Which of a plan's writes are made, and in what order. An Application gets only the first that is listed for it. */
import { createsInOrder } from '../api/policy.ts';
import { isAutomated } from '../argocd/application/automated.ts';
import { disableAutoSyncPatch } from '../argocd/application/target.ts';
import { nameOf, type Write } from '../argocd/application/writes.ts';
import type { DroppedPlan } from './deletion/dropped.ts';
import type { Model, PlanInput } from './model.ts';
import { withCreationsAtGoals } from './pipeline-writes.ts';
import { holdsOf } from './release/controls.ts';
import type { LanePlan } from './stage/lane.ts';
import { rulesFor } from './topology/prerequisites.ts';
import { UNSELECTED } from './topology/steps.ts';

interface Proposed {
  deletions: DroppedPlan;
  /** The specs, syncs and refreshes of the release. */
  rollout: Write[];
  /** Absent while the rollout is halted before its release is planned, and for a set that is not rolled out. */
  lane?: LanePlan;
}

/** Stopping and rolling back come first. Otherwise an Application's metadata is brought up to date before it gets the release. */
export function orderWrites({ deletions, rollout, lane }: Proposed, model: Model, input: PlanInput): Write[] {
  // New Applications would make a held deletion look smaller than it is, so they wait until the hold is marked.
  const unordered = [
    ...deletions.writes,
    ...withCreationsAtGoals(input.diff.writes.list(), lane).filter(
      ({ kind }) => !deletions.isMarking || kind !== 'create',
    ),
  ];
  const allowed = input.config.steps.length > 0 ? underControls(unordered, lane, model, input) : unordered;
  const stopped = lane?.stages.some(({ release }) => release.mode !== 'forward');
  const terminations = rollout.filter(({ kind }) => kind === 'terminate');
  const others = rollout.filter(({ kind }) => kind !== 'terminate');
  return stopped ? [...terminations, ...others, ...allowed] : [...terminations, ...allowed, ...others];
}

/** Keeps back the creations and updates that a hold, `createInOrder` or a prerequisite puts off, and the deletions that a pause or a hold does. */
function underControls(
  writes: Write[],
  lane: LanePlan | undefined,
  { members }: Model,
  { spec, policy, argocd }: PlanInput,
): Write[] {
  const isHeld = holdsOf(spec, argocd.clusters);
  // A policy that can't be read may well ask for creation in order.
  const createInOrder = policy !== undefined && (!policy.spec || createsInOrder(policy.spec));
  return writes.flatMap((write): Write | never[] => {
    const name = nameOf(write);
    const live = write.kind === 'create' ? undefined : write.live;
    const member = members.get(name) ?? { name, step: UNSELECTED, live };
    // A mark changes nothing that is deployed, and other writes may wait for it.
    if (write.kind !== 'mark' && isHeld(member)) {
      // Left on, automated sync would change the held Application in our place.
      const patch = live && isAutomated(live.spec) && disableAutoSyncPatch(live, argocd.supportsAutomatedEnabled);
      return patch ? { kind: 'update', live, patch } : [];
    }
    const waitsForItsTurn =
      write.kind === 'create' &&
      (createInOrder || rulesFor(write.application.metadata.labels ?? {}, policy?.spec?.prerequisites).length > 0);
    const tooEarly = waitsForItsTurn && member.step !== UNSELECTED && !lane?.creations.has(name);
    return tooEarly || (write.kind === 'delete' && spec.paused) ? [] : write;
  });
}
