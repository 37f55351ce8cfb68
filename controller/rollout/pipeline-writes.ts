/** In a pipeline, an Application is created or deleted when its stage takes the release that adds or drops it. */
import type { Application } from '../api/application.ts';
import { PINNED_ANNOTATION, type Warning } from '../api/rollout.ts';
import { pinnedAnnotation, pinnedSpec } from '../argocd/application/pins.ts';
import { revisionsOfVersion } from '../argocd/application/version.ts';
import type { Write } from '../argocd/application/writes.ts';
import { formatList } from '../lib/text.ts';
import type { Goal } from './application/app.ts';
import type { DroppedPlan } from './deletion/dropped.ts';
import type { PlanInput } from './model.ts';
import { isMeantAsPipeline, type PipelineInput } from './release/pipeline.ts';
import type { LanePlan } from './stage/lane.ts';
import { dueDeletions } from './stage/passes.ts';
import { gatesOf, withoutRepeats, type Gates, type GatesByStep } from './topology/gates.ts';
import { stepsIn } from './topology/member.ts';
import type { SetConfig } from './topology/set-config.ts';
import { stepOf, UNSELECTED } from './topology/steps.ts';

/**
 * A step's gates come from its Applications. One that is dropped keeps its approval on the step until it is deleted. If all are
 * dropped, the step keeps all of their gates, since an earlier release may still be deploying to them.
 */
export function withGatesOfDropped(
  gates: GatesByStep | undefined,
  { config, diff }: PlanInput,
): GatesByStep | undefined {
  const { policy, steps, mayDelete } = config;
  const dropped = diff.dropped.flatMap(({ name, deleting, metadata: { labels } }) =>
    deleting ? [] : { name, labels },
  );
  if (!gates || policy?.onNewRelease !== 'Pipeline' || !mayDelete || dropped.length === 0) return gates;
  const { gates: theirs } = gatesOf(policy, steps, dropped);
  const losing = new Set(dropped.map(({ labels }) => stepOf(steps, labels)));
  const gatesOfStep = (step: number, own: Gates): Gates => {
    const kept = losing.has(step) ? theirs.get(step) : undefined;
    if (kept && !stepsIn(diff.members).has(step)) return kept;
    if (!kept?.approval) return own;
    return { ...own, approval: true, approvers: withoutRepeats([...own.approvers, ...kept.approvers]) };
  };
  return new Map([...gates].map(([step, own]) => [step, gatesOfStep(step, own)]));
}

/** Without a plan for the lane, nothing says which release a stage is on, so every deletion waits. */
export function withDeletionsInTurn(
  dropped: DroppedPlan,
  lane: LanePlan | undefined,
  { policy, steps }: SetConfig,
  current: Pick<PipelineInput, 'members' | 'state'>,
): DroppedPlan {
  const goInTurn = lane
    ? lane.isPipeline || isMeantAsPipeline({ ...current, policy, steps })
    : policy?.onNewRelease === 'Pipeline';
  if (!goInTurn) return dropped;
  const due = new Set(lane?.positions.flatMap((position) => dueDeletions(position, lane)));
  const waits = (write: Write): boolean =>
    write.kind === 'delete' && !due.has(write.live.name) && stepOf(steps, write.live.metadata.labels) !== UNSELECTED;
  const names = dropped.writes.flatMap((write) => (write.kind === 'delete' && waits(write) ? write.live.name : []));
  if (names.length === 0) return dropped;
  const message = `No longer generated, and deleted when their step takes the release that drops them: ${formatList(names.sort())}.`;
  const warnings: Warning[] = dropped.warnings.length > 0 ? dropped.warnings : [{ reason: 'Deleting', message }];
  return { ...dropped, writes: dropped.writes.filter((write) => !waits(write)), warnings };
}

/** The set's own spec and the head of its branch may belong to a newer release than the stage's. */
export function withCreationAtGoal(write: Write, lane: LanePlan | undefined): Write {
  const goal = write.kind === 'create' && lane?.isPipeline && lane.apps.get(write.application.metadata.name)?.goal;
  return goal ? { ...write, application: atGoal(write.application, goal) } : write;
}

function atGoal({ metadata, ...rest }: Application, { spec, version }: Goal): Application {
  const pins = revisionsOfVersion(version);
  const annotations = { ...metadata.annotations, [PINNED_ANNOTATION]: pinnedAnnotation(spec, pins) ?? '' };
  return { ...rest, metadata: { ...metadata, annotations }, spec: pinnedSpec(spec, pins) };
}
