/** The planner. It makes every decision about a set's Applications, reads nothing but its arguments, and changes nothing. */
import type { Write } from '../argocd/application/writes.ts';
import type { RenderRequest } from './application/rendering.ts';
import type { Task } from './application/tasks.ts';
import { planDropped } from './deletion/dropped.ts';
import { applyChanges, type Change, type Model, type PlanInput } from './model.ts';
import { planRollout, type NeedsRevisions, type RolloutPlan } from './plan-rollout.ts';
import { holdsOf } from './release/controls.ts';
import type { ReleaseRequest } from './release/dependencies.ts';
import { NO_STATE } from './release/rollout-state.ts';
import { planReminders } from './reminders.ts';
import { rolloutProgressOf } from './status/rollout-progress.ts';
import type { Findings } from './status/report.ts';
import { warningsAbout } from './status/warnings.ts';
import { UNSELECTED } from './topology/steps.ts';
import { orderWrites } from './writes.ts';

export interface Plan {
  is: 'plan';
  model: Model;
  /** `model.stored` must be written before anything else, or a crash could open a gate. */
  storeFirst: boolean;
  /** To Applications, most urgent first. */
  writes: Write[];
  tasks: Task[];
  /** Most urgent first. */
  renderings: RenderRequest[];
  releaseRequest?: ReleaseRequest;
  /** It has more refreshes to ask for than it was allowed. */
  outOfRefreshes: boolean;
  /** When the next plan is due, if nothing changes until then. */
  wakeAt: number;
  /** For `reportOf`. */
  findings: Findings;
}

export function plan(before: Model, changes: Change[], input: PlanInput): Plan | NeedsRevisions {
  const { config, diff, now } = input;
  const changed = applyChanges(before, changes, now);
  const resolution = changes.find((change) => change.is === 'sourcesResolved')?.resolution;
  const rollout = config.steps.length > 0 ? planRollout(changed, input, resolution) : undefined;
  if (rollout?.is === 'needsRevisions') return rollout;

  const model = rollout?.model ?? { ...changed, stored: NO_STATE };
  const { advanced, releaseRequest } = rollout?.is === 'advanced' ? rollout : {};
  const { lane } = advanced ?? {};
  const members = [...model.members.values()];
  const dropped = planDropped(input, { ...diff, members }, model.stored.ledger);
  // The Applications were read before Git was asked, so that none of them reports a revision newer than Git's answer. Git may have
  // been slow, so they may be stale by now. This plan therefore only stores the release, and the next one, at once, makes its writes.
  // Terminations can't wait, or they would come after this plan's other writes, such as a change of labels.
  // A release that starts from an earlier answer waits for the next plan too, since `dependsOn` was judged for its predecessor.
  const onlyStores = resolution?.newest !== undefined || model.stored.release?.id !== before.stored.release?.id;
  const ofRelease = [...(lane?.builder.writes.values() ?? [])].filter(
    ({ kind }) => !onlyStores || kind === 'terminate',
  );
  const proposed = { deletions: dropped.writes, rollout: ofRelease, lane };
  const isHeld = holdsOf(input.spec, input.argocd.clusters);
  const watched = rollout ? input.children.filter((live) => !isHeld({ name: live.name, live })) : [];
  const reminders = planReminders(model.reminders, watched, advanced?.awaited ?? [], now);
  return {
    is: 'plan',
    model: { ...model, reminders: reminders.state },
    storeFirst: advanced?.storeFirst ?? false,
    writes: [...orderWrites(proposed, model, input), ...reminders.writes],
    tasks: lane?.builder.tasks ?? [],
    renderings: [...(lane?.builder.renderings.values() ?? [])],
    releaseRequest,
    outOfRefreshes: lane?.builder.outOfRefreshes ?? false,
    wakeAt: lane && onlyStores ? now : Math.min(rollout?.wakeAt ?? Infinity, reminders.state.dueAt),
    findings: {
      ...{ config, diff, heldDeletion: dropped.heldDeletion },
      ...findingsOf(rollout),
      warnings: [
        ...diff.warnings,
        ...dropped.warnings,
        ...(advanced ? warningsAbout(advanced.lane, advanced.state.release) : []),
      ],
      unselected: rollout ? members.flatMap(({ name, step }) => (step === UNSELECTED ? name : [])) : [],
    },
  };
}

function findingsOf(rollout: RolloutPlan | undefined): Pick<Findings, 'halted' | 'progress' | 'unresolved'> {
  if (rollout?.is !== 'advanced') return { halted: rollout?.verdict };
  const { advanced } = rollout;
  const [unresolved] = rollout.model.sources.failure?.unresolved.values() ?? [];
  return { progress: rolloutProgressOf(advanced.lane, advanced.position, advanced), unresolved };
}
