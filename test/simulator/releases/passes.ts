/** Whether a step has really passed a release: its Applications ran those manifests soundly, soaked, and were checked. */
import { SECOND } from '../clock.ts';
import { SOAK_MS, type Target } from '../design.ts';
import { holds, type Manifests } from '../git.ts';
import type { Snapshot, View } from '../knowledge.ts';
import { attemptIn, isHeld } from '../requests.ts';
import type { Simulation } from '../simulation.ts';
import type { Entry } from './catalog.ts';

/** The places of the first and the last snapshot of each unbroken run of those that `fit`. */
function runsOf(snapshots: Snapshot[], fits: (snapshot: Snapshot, index: number) => boolean) {
  const runs: { first: number; last: number }[] = [];
  snapshots.forEach((snapshot, index) => {
    if (!fits(snapshot, index)) return;
    if (runs.at(-1)?.last === index - 1) runs.at(-1).last = index;
    else runs.push({ first: index, last: index });
  });
  return runs;
}

export class Passes {
  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  /** The Applications of the step that the release has had to wait for. */
  awaited(entry: Entry, step: number, view: View) {
    const { catalog } = this.guarantees;
    const actions = entry.stated.actions ?? [];
    // A step keeps the pass that it had when it left the release, or when the release was stopped.
    const { currentActions, stop } = attemptIn(actions);
    const inForce = stop || entry.stays.get(step)?.to < Infinity ? actions : currentActions;
    return catalog.targetsIn(view).flatMap(({ name, step: now }) => {
      const target = entry.targets.get(name);
      const skipped = inForce.some(({ action, application }) => action === 'Skip' && application === name);
      const leftOut = skipped || isHeld(name, view) || catalog.wasLeftOutSince(entry, name) || entry.joined.has(name);
      return target?.step === step && now === step && !leftOut ? [target] : [];
    });
  }

  /** Why not all the steps before this one have passed the release. `exact` are the branches that a write pins. */
  blockerBefore(entry: Entry, step: number, view: View, exact: string[] = []) {
    for (let earlier = 1; earlier < step; earlier++) {
      const blocker = this.blockerIn(entry, earlier, view, exact);
      if (blocker) return blocker;
    }
    return undefined;
  }

  blockerIn(entry: Entry, step: number, view: View, exact: string[] = []) {
    const { maxFailures = 0, deadline } = this.simulation.setup.steps[step - 1];
    const behind = this.awaited(entry, step, view).flatMap((target) => {
      const why = this.shortfallOf(entry, target, exact);
      const { knowledge, prerequisites } = this.guarantees;
      const troubled = knowledge.since(entry, target.name).some((snapshot) => snapshot.troubled);
      const failed = deadline || troubled || prerequisites.mayHaveFailedFor(target, entry);
      return why ? [{ why, failed }] : [];
    });
    return (behind.length > maxFailures ? behind[0] : behind.find(({ failed }) => !failed))?.why;
  }

  private shortfallOf(entry: Entry, target: Target, exact: string[]) {
    const { knowledge } = this.guarantees;
    const { name } = target;
    const snapshots = knowledge.all(name);
    const start = snapshots.length - knowledge.since(entry, name).length;
    let why = `${name} never ran release ${entry.id} soundly`;
    for (const manifests of this.versionsOf(entry, target, exact)) {
      for (const run of runsOf(snapshots, ({ applied }) => holds(applied, manifests))) {
        if (!snapshots.slice(Math.max(start, run.first), run.last + 1).some(({ sound }) => sound)) continue;
        why = this.unverified(target, run);
        if (!why) return undefined;
      }
    }
    return why;
  }

  /** Without pins Argo CD compares with the tip, so a source that the write does not share may have passed at a later commit. */
  private versionsOf(entry: Entry, target: Target, exact: string[]): Manifests[] {
    const { git, setup } = this.simulation;
    const own = this.guarantees.catalog.revisionsOf(entry, target);
    const pinned = entry.pipelined || (setup.pipeline !== undefined && setup.pinned);
    let candidates: string[][] = [[]];
    target.branches.forEach((branch, index) => {
      const reflog = git.reflog.get(branch);
      const revisions = pinned || exact.includes(branch) ? [own[index]] : reflog.slice(reflog.indexOf(own[index]));
      candidates = candidates.flatMap((prefix) => revisions.map((revision) => [...prefix, revision]));
    });
    return candidates.map((revisions) => git.render(target.name, target.values, revisions));
  }

  /** What a sync of the controller's has put there must soak, and then be checked, before anything replaces it. */
  private unverified({ name, step }: Target, { first, last }: { first: number; last: number }) {
    const { setup, monitoring } = this.simulation;
    const { knowledge, deliveries, manualSyncs } = this.guarantees;
    const { soak, check } = setup.steps[step - 1];
    if (!soak && !check) return undefined;
    const snapshots = knowledge.all(name);
    const sync = deliveries.findLast(
      (one) => one.name === name && one.synced && one.version < snapshots[first].version,
    );
    if (sync?.step !== step || sync.purpose === 'rollback' || manualSyncs.get(name)?.version > sync.version)
      return undefined;
    if (snapshots.some(({ version, spec }) => version > sync.version && !spec)) return undefined;

    // Argo CD tells the time of a change of health in whole seconds.
    const soakMs = soak ? SOAK_MS - SECOND : 0;
    const endOf = (index: number) => knowledge.unheardUntil(name, snapshots[index + 1]);
    const isWell = ({ sound, reportedHealth }: Snapshot, index: number) =>
      index >= first && index <= last && sound && reportedHealth === 'Healthy';
    const soaked = runsOf(snapshots, isWell).find((run) => endOf(run.last) - snapshots[run.first].at >= soakMs);
    if (!soaked) return `${name} has not soaked`;
    const from = snapshots[soaked.first].at + soakMs;
    const measured = monitoring.passedChecks.some(
      (one) => one.step === step && one.startedAt >= from && one.startedAt <= endOf(last),
    );
    return check && !measured ? `no check has passed since ${name} soaked` : undefined;
  }

  /** An Application of the step that the controller must know to be Degraded. */
  degradedIn(entry: Entry, step: number, view: View) {
    if (this.simulation.setup.steps[step - 1].maxFailures) return undefined;
    return this.awaited(entry, step, view).find(({ name }) => {
      const heard = this.guarantees.knowledge.since(view, name);
      return heard.length > 0 && heard.every(({ reportedHealth }) => reportedHealth === 'Degraded');
    })?.name;
  }
}
