/** The planner. It makes every decision about a set's Applications, reads nothing but its arguments, and changes nothing. */
import type { Warning } from '../api/rollout.ts';
import type { Observed } from '../argocd/application/observed.ts';
import type { Write } from '../argocd/application/writes.ts';
import { SortedMap } from '../lib/sorted-map.ts';
import { inSlices, type Sliced } from '../lib/sorted-queries.ts';
import type { RenderRequest } from './application/rendering.ts';
import type { Task } from './application/tasks.ts';
import { planDropped, planDroppedInLane } from './deletion/dropped.ts';
import { withEmptyEntries, withoutEmptyEntries } from './lanes/empty-entries.ts';
import { withoutMoved } from './lanes/regroup.ts';
import { applyChange, type Change, type Model, type PlanInput } from './model.ts';
import { withDeletionsInTurn } from './pipeline-writes.ts';
import { planRollout, type NeedsRevisions, type RolloutPlan } from './plan-rollout.ts';
import { holdsOf } from './release/controls.ts';
import type { ReleaseRequest } from './release/dependencies.ts';
import { storedRelease } from './release/in-flight.ts';
import { whyNotPipelined } from './release/pipeline.ts';
import { NO_STATE, type RolloutState } from './release/rollout-state.ts';
import type { Snapshot, Snapshots } from './release/snapshot.ts';
import { hasOtherHeads } from './release/sources.ts';
import { snapshotsNeeded } from './release/stored-releases.ts';
import { planReminders } from './reminders.ts';
import { rolloutProgressOf } from './status/rollout-progress.ts';
import type { Findings } from './status/report.ts';
import { warningsAbout } from './status/warnings.ts';
import { isSelected, namesByStep, type Member, type Members } from './topology/member.ts';
import { UNSELECTED } from './topology/steps.ts';
import { orderWrites } from './writes.ts';

export interface Plan {
  is: 'plan';
  model: Model;
  /** `model.stored` must be written before anything else, or a crash could open a gate. */
  storeFirst: boolean;
  /** Those that the state names and that are at hand. They must be stored before the state is. */
  snapshots: Snapshot[];
  /** In a pipeline: the Applications that the set no longer generates, and that the release of their step still has. */
  outgoing: Member[];
  /** To Applications, most urgent first. */
  writes: Write[];
  tasks: Task[];
  /** Most urgent first. */
  renderings: RenderRequest[];
  releaseRequest?: ReleaseRequest;
  /** Its deletions or creations wait for what other lanes do with their dropped Applications. */
  followsOtherLanes: boolean;
  /** The prerequisites that hold an Application up now. The next plan is due when they are ready. */
  waitedFor: string[];
  /** What the Applications' messages say of their prerequisites. That may change while the stored status does not. */
  prerequisiteCauses: string[];
  /** It has more refreshes to ask for than it was allowed. */
  outOfRefreshes: boolean;
  /** When the next plan is due, if nothing changes until then. */
  wakeAt: number;
  /** For `reportOf`. */
  findings: Findings;
}

/** It pauses only if it has many Applications to look at, as when a release begins in a large set. */
export function* plan(before: Model, changes: Change[], input: PlanInput): Sliced<Plan | NeedsRevisions> {
  const { config, diff, now } = input;
  const sources = changes.reduce((state, change) => applyChange(state, change, now), before.sources);
  const stored = input.lane
    ? withoutEmptyEntries(withoutMoved(before.stored, diff.members, input.lane.isInOtherLane))
    : before.stored;
  // A comparison counts as stale only while the repositories stay at the revisions that contradicted it.
  const staleComparisons = hasOtherHeads(sources, before.sources) ? SortedMap.from<string>() : before.staleComparisons;
  const changed = { ...before, stored, sources, staleComparisons, members: diff.members };
  const resolution = changes.find((change) => change.is === 'sourcesResolved')?.resolution;
  const rollout = config.steps.length > 0 ? yield* planRollout(changed, input, resolution) : undefined;
  if (rollout?.is === 'needsRevisions') return rollout;

  const model = rollout?.model ?? { ...changed, stored: NO_STATE };
  // The Applications were read before Git was asked, so that none of them reports a revision newer than Git's answer. Git may have
  // been slow, so they may be stale by now. This plan therefore only stores the release, and the next one, at once, makes its writes.
  // Terminations can't wait, or they would come after this plan's other writes, such as a change of labels.
  // A release that starts from an earlier answer waits for the next plan too, since `dependsOn` was judged for its predecessor.
  const onlyStores = resolution?.newest !== undefined || model.stored.release?.id !== before.stored.release?.id;
  const planned = yield* inSlices(() => planOf(model, rollout, onlyStores, input));
  if (!input.lane) return planned;
  const withEveryApplication = withEmptyEntries(model.stored, model.members, diff.dropped, before.stored.ledger);
  return { ...planned, model: { ...planned.model, stored: withEveryApplication } };
}

function planOf(model: Model, rollout: RolloutPlan | undefined, onlyStores: boolean, input: PlanInput): Plan {
  const { config, diff, now } = input;
  const { advanced, releaseRequest } = rollout?.is === 'advanced' ? rollout : {};
  const { lane } = advanced ?? {};
  const selected = model.members.where(isSelected);
  const members = diff.dropped.length > 0 ? model.members.list() : [];
  const deletions = input.lane
    ? planDroppedInLane(input, input.lane.deletion, diff.dropped)
    : planDropped(input, { ...diff, members }, model.stored.ledger);
  const dropped = withDeletionsInTurn(deletions, lane, config, { members: selected, state: model.stored });
  const ofRelease = [...(lane?.builder.writes.values() ?? [])].filter(
    ({ kind }) => !onlyStores || kind === 'terminate',
  );
  const proposed = { deletions: dropped, rollout: ofRelease, lane };
  const isHeld = holdsOf(input.spec, input.argocd.clusters);
  const watched = rollout ? input.children : SortedMap.from<Observed>();
  const reminders = planReminders(
    model.reminders,
    watched,
    isHeld,
    advanced?.awaited ?? [],
    now,
    input.otherLanesAreBusy,
  );
  return {
    is: 'plan',
    model: { ...model, reminders: reminders.state },
    storeFirst: (rollout?.is === 'halted' ? rollout : advanced)?.storeFirst ?? false,
    snapshots: snapshotsToKeep(model.stored, advanced?.snapshots ?? input.snapshots, input),
    outgoing: lane?.isPipeline ? lane.members.without(model.members).list() : [],
    writes: [...orderWrites(proposed, model, input), ...reminders.writes],
    tasks: lane?.builder.tasks ?? [],
    renderings: [...(lane?.builder.renderings.values() ?? [])],
    releaseRequest,
    followsOtherLanes: diff.dropped.length > 0 || dropped.isMarking === true,
    waitedFor: [...(lane?.prerequisites?.waitedFor ?? [])],
    prerequisiteCauses: [...(lane?.prerequisites?.causes ?? [])],
    outOfRefreshes: lane?.builder.outOfRefreshes ?? false,
    wakeAt: lane && onlyStores ? now : Math.min(rollout?.wakeAt ?? Infinity, reminders.state.dueAt),
    findings: {
      ...{ config, diff, heldDeletion: dropped.heldDeletion },
      ...findingsOf(rollout),
      warnings: [
        ...diff.warnings,
        ...dropped.warnings,
        ...notPipelinedWarning(selected, model.stored, input),
        ...(advanced ? warningsAbout(advanced.lane, advanced.state.release) : []),
        ...(advanced?.approverWarnings ?? []),
      ],
      unselected: (rollout && namesByStep(model.members).get(UNSELECTED)) ?? [],
    },
  };
}

function findingsOf(rollout: RolloutPlan | undefined): Pick<Findings, 'halted' | 'progress' | 'unresolved'> {
  if (rollout?.is !== 'advanced') return { halted: rollout?.verdict };
  const { advanced } = rollout;
  const { lane, state } = advanced;
  const [unresolved] = rollout.model.sources.failure?.unresolved.values() ?? [];
  return { progress: rolloutProgressOf(lane, advanced, state, rollout.model.members.where(isSelected)), unresolved };
}

function snapshotsToKeep(state: RolloutState, snapshots: Snapshots, { spec, config }: PlanInput): Snapshot[] {
  const newest = storedRelease(state, state.release?.id)?.snapshot ?? '';
  return [...new Set([newest, ...snapshotsNeeded(state, spec, config.policy)])].flatMap(
    (id) => snapshots.get(id) ?? [],
  );
}

function notPipelinedWarning(members: Members, state: RolloutState, { config }: PlanInput): Warning[] {
  if (config.policy?.onNewRelease !== 'Pipeline') return [];
  const cause = whyNotPipelined({ state, steps: config.steps, members });
  if (cause === undefined) return [];
  const message = `onNewRelease: Pipeline has no effect, since ${cause}. Each release finishes before the next commit starts one.`;
  return [{ reason: 'NotPipelined', message }];
}
