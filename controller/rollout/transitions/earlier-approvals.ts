/**
 * An approval is for what a step will run, and not for a commit id. So one that is not used up when a newer release begins is
 * kept, and counts for that release once renderings have shown that the step's manifests are the same.
 */
import type { Action, Release } from '../../api/rollout.ts';
import type { AppState, Version } from '../../api/stored/app-state.ts';
import { fingerprintIn, versionOf } from '../../argocd/application/version.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { App } from '../application/app.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import { renderRequest } from '../application/rendering.ts';
import { passedVersion, wasSyncedByHand } from '../application/state.ts';
import { hasSameMembers } from '../release/controls.ts';
import { actionsOfAttempt, activeReleaseOf, revisionsFor, timestamp } from '../release/release.ts';
import { withActions } from '../release/requests.ts';
import type { RolloutState } from '../release/rollout-state.ts';
import { inStep, type Members } from '../topology/member.ts';
import type { Round, Transition } from './round.ts';

export interface UnusedApprovals {
  approvals: Action[];
  /** What was approved, by Application. */
  versions: SortedMap<Version>;
}

/**
 * The approvals to keep when the release is replaced. An approval is used up once its step has passed: it must not let a later
 * release undo what a person has done to the Applications since. A stop ends every approval.
 */
export function unusedApprovals({ release: stored, ledger }: RolloutState, members: Members): UnusedApprovals {
  const approvals = new Map<string, Action>();
  const versions = new Map<string, Version>();
  const release = stored && activeReleaseOf(stored);
  if (release?.mode !== 'forward') return { approvals: [], versions: SortedMap.from() };

  const isValid = (one: Action): boolean => one.action === 'Approve' && hasSameMembers(one, members);
  const given = actionsOfAttempt(release.stored).filter(isValid);
  // An Application's state has room for one approved version, and an earlier approval may be for another than these.
  const isOutdated = ({ step }: Action): boolean => given.some((one) => one.step === step);
  const earlier = release.stored.earlierApprovals?.filter((one) => isValid(one) && !isOutdated(one)) ?? [];
  for (const approval of [...earlier, ...given]) {
    const concerned = inStep(members, approval.step)
      .list()
      .flatMap(({ name, target }) => {
        const state = ledger.get(name);
        if (!state) return [];
        const wanted = target && versionOf(state.wantedSpec, revisionsFor(target, release.revisions));
        return { name, state, wanted, approved: given.includes(approval) ? wanted : state.approved };
      });
    const isAwaited = (state: AppState): boolean => !release.complete || state.catchingUp === true;
    if (!concerned.some(({ state, wanted }) => isAwaited(state) && passedVersion(state) !== wanted)) continue;
    const signer = JSON.stringify([approval.step, approval.verified && approval.by]);
    approvals.set(signer, { ...approval, givenFor: approval.givenFor ?? release.stored.id });
    for (const { name, approved } of concerned) if (approved) versions.set(name, approved);
  }
  return { approvals: [...approvals.values()], versions: SortedMap.from(versions) };
}

/** The rule that takes an earlier approval into the release, or drops it. */
export function settleEarlierApprovals(round: Round): Transition | undefined {
  const { input, release, members } = round;
  for (const approval of release.stored.earlierApprovals ?? []) {
    const { apps, builder, controls } = round.outcome.lane;
    const { step = 0 } = approval;
    const wanted = hasSameMembers(approval, members) && !controls.approves(step);
    const answers = wanted
      ? inStep(apps, step)
          .list()
          .map((app) => isAsApproved(app, builder))
      : [false];
    const holds = !answers.includes(false);
    if (holds && answers.includes(undefined)) continue;
    const rest = withoutEarlierApproval(release.stored, approval);
    const next = holds ? withActions(rest, [{ ...approval, at: timestamp(input.now) }]) : rest;
    return { state: { ...input.state, release: next } };
  }
  return undefined;
}

/** Returns nothing until the rendering has come. If it fails, a person is asked again. */
function isAsApproved({ member, goal, state }: App, builder: PlanBuilder): boolean | undefined {
  const { approved } = state;
  // Another spec may sync in another way or to another place, whatever its manifests are.
  if (!goal || !approved || fingerprintIn(approved) !== goal.fingerprint || wasSyncedByHand(state)) return false;
  if (approved === goal.version) return true;
  const result = builder.render(renderRequest(member, { spec: goal.spec, version: approved }, goal));
  return result && result.is === 'same';
}

function withoutEarlierApproval(release: Release, approval: Action): Release {
  const others = release.earlierApprovals?.filter((other) => other !== approval) ?? [];
  return { ...release, earlierApprovals: others.length > 0 ? others : undefined };
}
