/** G8: what was rolled back or aborted returns only if its manifests change, or a person asks for it. */
import { isDeepStrictEqual } from 'node:util';
import type { Target } from './design.ts';
import { holds, short } from './git.ts';
import type { View } from './knowledge.ts';
import { attemptIn } from './requests.ts';
import type { Simulation } from './simulation.ts';

const ASKING = ['Promote', 'Retry', 'Redeploy'];

export class Stops {
  /** Each Application as it was generated for the release, unless it joined after the release was stopped. */
  private readonly targets = new Map<string, Target>();
  /** The same for all Applications. */
  private readonly joined = new Map<string, Target>();

  constructor(private readonly simulation: Simulation) {}

  /** Call it before `gates.began` moves on to the new release. */
  judgeStatus(view: View, before, after) {
    const renewed = before?.release?.id !== after.release?.id;
    // One write may both take the stop and end it, so only the history is sure to have the stop.
    const { outcome, actions } = (renewed && after.history?.find(({ id }) => id === before?.release?.id)) || {};
    if (outcome === 'Aborted' || outcome === 'RolledBack')
      this.judgeEnd(view, { ...before.release, actions }, after.release);
    // An ApplicationSetRollout that is recreated may go on with its predecessor's release, or begin another.
    if (after.release && after.release.startedAt !== this.simulation.guarantees.gates.began.startedAt) {
      for (const known of [this.targets, this.joined]) known.clear();
    }
    for (const target of view.targets ?? []) if (!this.joined.has(target.name)) this.joined.set(target.name, target);
    for (const name of view.targets ? this.joined.keys() : [])
      if (!view.targets.some((target) => target.name === name)) this.joined.delete(name);
    const stayedStopped = !renewed && [before, after].every((status) => attemptIn(status?.release?.actions ?? []).stop);
    for (const target of stayedStopped ? [] : (view.targets ?? [])) {
      if (target.step === Infinity) this.targets.delete(target.name);
      else if (!this.targets.has(target.name)) this.targets.set(target.name, target);
    }
    for (const name of view.targets ? this.targets.keys() : []) {
      if (!view.targets.some((target) => target.name === name && target.step !== Infinity)) this.targets.delete(name);
    }
  }

  /** The Application as the release has it. During a stop, the set may have another spec for it. */
  inRelease(target: Target): Target {
    const { spec, values } = this.joined.get(target.name) ?? target;
    return { ...target, spec, values };
  }

  private judgeEnd(view: View, stopped, next) {
    if (next.actions?.some(({ action }) => ASKING.includes(action))) return;
    const compared = this.compare(view.targets ?? [], stopped, (branch) => revisionIn(next, branch));
    const { catalog } = this.simulation.guarantees;
    const returnedTo = catalog.get(attemptIn(stopped.actions ?? []).stop?.to);
    // `rollback --to` has taken nothing from an Application that has the same manifests in both releases.
    const wasKept = (one) => returnedTo && isDeepStrictEqual(catalog.manifestsOf(returnedTo, one.name), one.stopped);
    const returning = compared.find((one) => this.wasSurelyChanged(one) && !wasKept(one));
    // The release's own spec can't be rendered once it is neither the set's nor the Application's.
    const isFix = (one) =>
      this.mayHaveBeenChanged(one) && (one.specIsGone || (one.newer && !isDeepStrictEqual(one.stopped, one.newer)));
    if (!returning || compared.some(isFix)) return;
    const revisions = short(next.sources.map(({ revision }) => revision));
    this.simulation.guarantees.fail(
      'G8',
      `${revisions} ends the stop, and brings its change back to ${returning.name}`,
    );
  }

  /** A stop that has outlasted a commit must say so, and must not have outlasted a fix. */
  problemAtRest() {
    const { status, git, targets } = this.simulation;
    const compared = this.compare(targets, status.release, (branch) => git.tip(branch));
    // A revert of an earlier step alone would leave the change to a later step, untried.
    const isReverted = ({ name, newer }) =>
      this.simulation.guarantees.knowledge.all(name).some(({ applied }) => holds(applied, newer));
    const isLeftToLater = ({ step }) => compared.some((other) => other.step > step && !isChanged(other));
    const fixed = compared.find(
      (one) => this.wasSurelyChanged(one) && isChanged(one) && !(isReverted(one) && isLeftToLater(one)),
    );
    if (fixed) return `a change to ${fixed.name} has not ended the stop`;
    const used = targets.flatMap(({ step, branches }) => (step === Infinity ? [] : branches));
    const newer = status.release.sources.flatMap(({ targetRevision: branch, revision }) =>
      used.includes(branch) && revision !== git.tip(branch) ? git.tip(branch) : [],
    );
    const unnamed = newer.find((revision) => !status.message.includes(revision.slice(0, 7)));
    if (unnamed) return `nothing says that ${short(unnamed)} is held back`;
    const edited = compared.some(({ edited }) => edited);
    if (edited && !status.message.includes('held back')) return 'nothing says that a new spec is held back';
    return undefined;
  }

  private compare(targets: Target[], release, newerRevisionOf: (branch: string) => string) {
    const { git, guarantees } = this.simulation;
    return targets.flatMap(({ name, values, spec, branches, step }) => {
      const then = this.targets.get(name);
      if (!then || step === Infinity) return [];
      const pins = branches.map((branch) => revisionIn(release, branch));
      const heard = guarantees.knowledge.since(guarantees.knowledge.view(), name);
      return {
        name,
        step,
        stopped: git.render(name, then.values, pins),
        newer: git.render(name, values, branches.map(newerRevisionOf)),
        edited: spec !== then.spec,
        specIsGone: spec !== then.spec && (heard.length === 0 || heard.some((one) => one.spec !== then.spec)),
      };
    });
  }

  /** The Application's snapshots from the last complete release before this one, if it had passed that and nobody has interfered. */
  private historyOf(name: string) {
    const { guarantees, argo, rolloutDeletions } = this.simulation;
    const { knowledge, order, gates, manualSyncs } = guarantees;
    const completion = order.completions.findLast(({ version }) => version < gates.began.version);
    if (!completion?.snapshots.get(name)?.at(-1)?.sound || completion.exempt.includes(name)) return undefined;
    const all = knowledge.all(name);
    const since = all.slice(all.findLastIndex(({ version }) => version <= completion.version));
    const disturbed = manualSyncs.has(name) || argo.applications.get(name)?.edited || since.some(({ spec }) => !spec);
    return disturbed || rolloutDeletions > 0 ? undefined : since;
  }

  /** A sync that was running when the release began is the work of an earlier release, though it may apply only afterwards. */
  private wasSurelyChanged({ name, stopped }) {
    const { began } = this.simulation.guarantees.gates;
    const history = this.historyOf(name);
    if (stopped === undefined || !history) return false;
    const atStart = history.findLastIndex(({ version }, index) => index === 0 || version < began.version);
    const idle = history.findIndex(({ busy }, index) => index >= atStart && !busy);
    return history.slice(0, idle < 0 ? undefined : idle + 1).every(({ applied }) => !holds(applied, stopped));
  }

  private mayHaveBeenChanged({ name, stopped, specIsGone }) {
    const history = this.historyOf(name);
    return specIsGone || !history?.every(({ applied }) => isDeepStrictEqual(applied, stopped));
  }
}

function isChanged({ stopped, newer }) {
  return stopped !== undefined && newer !== undefined && !isDeepStrictEqual(stopped, newer);
}

function revisionIn({ sources }, branch: string) {
  return sources.find(({ targetRevision }) => targetRevision === branch)?.revision;
}
