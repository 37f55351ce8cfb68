/** G9: a change starts a release only in the lanes that it changes. */
import { isDeepStrictEqual } from 'node:util';
import type { Target } from '../design.ts';
import { short } from '../git.ts';
import type { Entry } from '../releases/catalog.ts';
import { attemptIn } from '../requests.ts';
import type { Simulation } from '../simulation.ts';

export function judgeNewRelease(lane: Simulation, last: Entry | undefined, next: Entry) {
  const { guarantees, renderer } = lane;
  const { cause, actions = [], sources } = next.stated;
  const asked = actions.some(({ action }) => ['Promote', 'Retry', 'Redeploy'].includes(action));
  if (!last || asked || !['Commit', 'MovedUp', 'Spec'].includes(cause) || renderer.hasFailed) return;
  // `stops.ts` says what ends a stop. If the stopped release changed nothing in the lane, any commit does.
  if (attemptIn(last.stated.actions ?? []).stop) return;
  // The judges first saw a regrouped release with the specs of the lane's next reconcile.
  if (last.stated.cause === 'Regrouped' && cause === 'Spec') return;
  const targets = [...next.targets.values()];
  // In a pipeline, it takes a release to drop an Application.
  if (next.pipelined && last.targets.size !== targets.length) return;
  // A split ends the stored releases. If the generator fails just then, nothing says that a release has dropped them already.
  const cameWithSplit = lane.whole.guarantees.catalog.get(last.id)?.stated.startedAt === last.stated.startedAt;
  if (next.pipelined && cameWithSplit && targets.length === 0) return;
  if (targets.some((target) => mayHaveChanged(lane, target, last, next))) return;
  const revisions = short(sources.map(({ revision }) => revision));
  guarantees.fail('G9', `release ${next.id} begins at ${revisions}, though nothing in the lane has changed`);
}

function mayHaveChanged({ git, guarantees, argo }: Simulation, target: Target, last: Entry, next: Entry) {
  const { catalog, knowledge, manualSyncs } = guarantees;
  const { name, spec, step, values, branches } = target;
  const before = last.targets.get(name);
  if (before?.spec !== spec || before.step !== step || catalog.wasLeftOutSince(last, name)) return true;
  if (step === Infinity) return false;
  const blurred = knowledge.since(last, name).some((snapshot) => snapshot.blurred);
  if (blurred || manualSyncs.has(name) || argo.applications.get(name)?.edited) return true;
  // A change that Argo CD has reported may have been reverted by the time that the release begins.
  const [from, to] = [last, next].map((entry) => catalog.revisionsOf(entry, target));
  let versions: string[][] = [[]];
  branches.forEach((branch, index) => {
    const reflog = git.reflog.get(branch);
    const between = reflog.slice(reflog.indexOf(from[index]), reflog.lastIndexOf(to[index]) + 1);
    versions = versions.flatMap((prefix) => between.map((revision) => [...prefix, revision]));
  });
  const manifests = catalog.manifestsOf(last, name);
  return !manifests || versions.some((revisions) => !isDeepStrictEqual(git.render(name, values, revisions), manifests));
}
