/** Which of a plan's writes are made, and in what order. An Application gets only the first that is listed for it. */
import { createsInOrder, type Prerequisite } from '../api/policy.ts';
import { isAutomated } from '../argocd/application/automated.ts';
import { disableAutoSyncPatch } from '../argocd/application/target.ts';
import { nameOf, type Write } from '../argocd/application/writes.ts';
import { SortedMap } from '../lib/sorted-map.ts';
import type { QueryContext } from '../lib/sorted-queries.ts';
import type { Apps } from './application/app.ts';
import type { DroppedPlan } from './deletion/dropped.ts';
import type { Model, PlanInput } from './model.ts';
import { withCreationAtGoal } from './pipeline-writes.ts';
import { holdsOf, type IsHeld } from './release/controls.ts';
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
  const rules = rulesOf(deletions, lane, model, input);
  const allowed = [
    ...deletions.writes.flatMap((write) => underControls(write, rules) ?? []),
    ...input.diff.writes.mapped(underControls, rules).list(input.writeLimit),
  ].map((write) => withCreationAtGoal(write, lane));
  const stopped = lane?.stages.some(({ release }) => release.mode !== 'forward');
  const terminations = rollout.filter(({ kind }) => kind === 'terminate');
  const others = rollout.filter(({ kind }) => kind !== 'terminate');
  return stopped ? [...terminations, ...others, ...allowed] : [...terminations, ...allowed, ...others];
}

interface Rules extends QueryContext, Pick<Model, 'members'> {
  isRolledOut: boolean;
  isMarking: boolean;
  paused: boolean;
  isHeld: IsHeld;
  createInOrder: boolean;
  prerequisites?: Prerequisite[];
  creations: Apps;
  supportsAutomatedEnabled: boolean;
}

function rulesOf(deletions: DroppedPlan, lane: LanePlan | undefined, { members }: Model, input: PlanInput): Rules {
  const { config, spec, policy, argocd } = input;
  const isHeld = holdsOf(spec, argocd.clusters);
  const creations = lane?.creations ?? SortedMap.from();
  const settings = {
    ...{ isRolledOut: config.steps.length > 0, isMarking: deletions.isMarking === true, paused: spec.paused === true },
    // A policy that can't be read may well ask for creation in order.
    createInOrder: policy !== undefined && (!policy.spec || createsInOrder(policy.spec)),
    prerequisites: policy?.spec?.prerequisites,
    supportsAutomatedEnabled: argocd.supportsAutomatedEnabled,
  };
  const identity = [...Object.values(settings), ...isHeld.identity];
  return { ...settings, isHeld, members, creations, identity, reads: [members, creations] };
}

/** Keeps back the creations and updates that a hold, `createInOrder` or a prerequisite puts off, and the deletions that a pause or a hold does. */
function underControls(write: Write, rules: Rules): Write | undefined {
  // New Applications would make a held deletion look smaller than it is, so they wait until the hold is marked.
  if (write.kind === 'create' && rules.isMarking) return undefined;
  if (!rules.isRolledOut) return write;
  const name = nameOf(write);
  const live = write.kind === 'create' ? undefined : write.live;
  const member = rules.members.get(name) ?? { name, step: UNSELECTED, live };
  // A mark changes nothing that is deployed, and other writes may wait for it.
  if (write.kind !== 'mark' && rules.isHeld(member)) {
    // Left on, automated sync would change the held Application in our place.
    const patch = live && isAutomated(live.spec) && disableAutoSyncPatch(live, rules.supportsAutomatedEnabled);
    return patch ? { kind: 'update', live, patch } : undefined;
  }
  const waitsForItsTurn =
    write.kind === 'create' &&
    (rules.createInOrder || rulesFor(write.application.metadata.labels ?? {}, rules.prerequisites).length > 0);
  const tooEarly = waitsForItsTurn && member.step !== UNSELECTED && !rules.creations.has(name);
  return tooEarly || (write.kind === 'delete' && rules.paused) ? undefined : write;
}
