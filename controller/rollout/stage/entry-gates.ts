/**
 * The gates before a stage whose turn has come. While one is closed, the stage gives the release to none of its Applications.
 * A promotion and a rollback wait only for `pause`, and so do self-heal and restarts.
 *
 * The gates after a stage, its soak and its checks, are in `verification.ts`. docs/architecture.md says how to add a gate.
 */
import type { Release } from '../../api/rollout.ts';
import { isApprovalNeeded } from '../release/approval-needed.ts';
import type { ActiveStage } from '../release/on-new-release.ts';
import { approvalsIn, areEnough } from '../release/approvers.ts';
import type { LaneInput, Wait } from './context.ts';

type EntryGate = (stage: ActiveStage, lane: LaneInput) => Wait | undefined;

export const pause: EntryGate = (_stage, { controls }) => (controls.paused ? { on: 'pause' } : undefined);

/** The first stage is on the newest release. An older one has had the other set's pass: see `transitions/leave.ts`. */
const dependsOn: EntryGate = ({ release }, { dependency, stages }) =>
  dependency && release === stages[0]?.release ? { on: 'dependency', why: dependency.why } : undefined;

/** An approval of an earlier release may count for this one: see `transitions/earlier-approvals.ts`. */
const earlierApproval: EntryGate = ({ step }, { controls }) =>
  controls.mayStillBeApproved(step) ? { on: 'rendering' } : undefined;

/** An Application that the release does not change passes without reaching this gate. `Controls` says how long an approval lasts. */
export const approval: EntryGate = ({ gates, step }, { controls }) =>
  gates.approval && !controls.approves(step) ? { on: 'approval' } : undefined;

/** For a release in the stage's queue: whether people have yet to let it in. */
export function lacksApproval(release: Release, { step, gates, maxUpdate, members }: ActiveStage): boolean {
  const isNeeded = gates.approval || isApprovalNeeded(release, { step, maxUpdate, total: members.length });
  return isNeeded && !areEnough(approvalsIn(release, step), gates.approvers);
}

/** The status names the first that is closed. */
const ENTRY_GATES = [pause, dependsOn, earlierApproval, approval];

export function closedGateOf(stage: ActiveStage, lane: LaneInput): Wait | undefined {
  return ENTRY_GATES.map((gate) => gate(stage, lane)).find((wait) => wait !== undefined);
}
