/** Finds out whether the API server checks the names in a rollout's controls, and says so where that holds a step. */
import type { PolicySpec } from '../../api/policy.ts';
import type { ApplicationSetRollout, Note, RolloutSpec, Signature, Warning } from '../../api/rollout.ts';
import { digest } from '../../lib/digest.ts';
import { releasesInFlight } from '../../rollout/release/in-flight.ts';
import { pendingRequests } from '../../rollout/release/requests.ts';
import type { RolloutState } from '../../rollout/release/rollout-state.ts';
import type { Findings } from '../../rollout/status/report.ts';
import { rolloutRefIn, type World } from '../world/world.ts';
import { pauseAndHoldActions, pendingNotes } from '../../rollout/release/pause-and-holds.ts';

/** For the status only. A new control is never judged by an earlier answer. */
const ASK_AGAIN_MS = { checked: 600_000, notChecked: 60_000 };

export class NameCheck {
  /** `controls` is a digest of the signed controls that were waiting when the API server was asked. */
  private answer?: { problem: string | undefined; controls: string; expiresAt: number };

  constructor(private readonly world: World) {}

  /** Resolves to whether the names in `spec` can be believed. It asks only for a new signed control, or a policy with approvers. */
  async run(
    rollout: ApplicationSetRollout,
    spec: RolloutSpec,
    state: RolloutState,
    policy?: PolicySpec,
  ): Promise<boolean> {
    const { world, answer } = this;
    const waiting = signedControls(spec, state, pendingNotes(rollout));
    if (waiting.length === 0 && !hasApprovers(policy)) return false;
    const controls = digest(waiting);
    const isUsable = answer && world.now() < answer.expiresAt && (waiting.length === 0 || answer.controls === controls);
    if (isUsable) return answer.problem === undefined;
    const problem = await world.whyNamesAreNotChecked(rolloutRefIn(world, rollout.metadata));
    const expiresAt = world.now() + (problem === undefined ? ASK_AGAIN_MS.checked : ASK_AGAIN_MS.notChecked);
    this.answer = { problem, controls, expiresAt };
    return problem === undefined;
  }

  /** Adds the cause to the status of a rollout whose steps have approvers, while no approval can count. */
  explain(findings: Findings): { findings: Findings; dueAt: number } {
    const { progress, warnings } = findings;
    const { problem, expiresAt = Infinity } = this.answer ?? {};
    if (problem === undefined || !progress?.steps.some(({ approvers }) => approvers))
      return { findings, dueAt: Infinity };
    const warning: Warning = {
      reason: 'NamesNotVerified',
      message: `No new approval counts for a step with approvers, since user names can't be verified: ${problem}.`,
    };
    const { verdict, steps, step = 0 } = progress;
    const holds = verdict.reason === 'Approval' && steps[step - 1]?.approvers !== undefined;
    const message = holds ? `${verdict.message} ${warning.message}` : verdict.message;
    return {
      findings: {
        ...findings,
        warnings: [...warnings, warning],
        progress: { ...progress, verdict: { ...verdict, message } },
      },
      dueAt: holds ? expiresAt : Infinity,
    };
  }
}

function hasApprovers({ defaults, steps = [] }: PolicySpec = {}): boolean {
  return [defaults, ...steps].some((settings) => settings?.approvers);
}

/** Those that have a `user`, and that the next plan may record. A notification may quote one of `ownNotes` though no plan records it, as when a lane is paused while its set is. */
function signedControls(spec: RolloutSpec, state: RolloutState, ownNotes: Note[]): Signature[] {
  const requests = releasesInFlight(state).flatMap((release) => pendingRequests(spec, release));
  const changesPauseOrHolds = pauseAndHoldActions(state, spec, { now: 0 }).length > 0;
  const others = changesPauseOrHolds ? [...(spec.notes ?? []), ...(spec.holds ?? [])] : ownNotes;
  return [...requests, ...others].filter(({ user }) => user !== undefined);
}
