/**
 * What each release is, in the model's terms. The status gives a release its number and says which step is on it. Its specs are those
 * that the set generated when it began, and its revisions must have been read from Git.
 */
import { stepOf, type Target } from '../design.ts';
import { short } from '../git.ts';
import { actionsIn, type View } from '../knowledge.ts';
import { isHeld } from '../requests.ts';
import type { Simulation } from '../simulation.ts';

export interface Entry {
  id: number;
  /** The release as the status last had it. */
  stated;
  /** The API server's version when it was stored, and what the controller had heard of the Applications by then. */
  version: number;
  told: View['told'];
  /** The version at which the controller that stored it had started. */
  controllerStartedAt: number;
  /** The version at which it was first called complete. */
  completed?: number;
  targets: Map<string, Target>;
  /** What the set generated for all lanes when it began, and the newest commit of each branch then. */
  allTargets: Target[];
  tips: Map<string, string>;
  /** The same, with the edits that had been made by then, and that the controller had yet to hear of. */
  trueTargets: Target[];
  /** The Applications that joined it after it began, which they do only outside a pipeline. */
  joined: Set<string>;
  /** Those that have left it likewise. */
  left: Set<string>;
  /** The set has been a pipeline for as long as the release has been in flight. */
  pipelined: boolean;
  /** For each step that has been on it: the versions between which it last was. */
  stays: Map<number, { from: number; to: number }>;
}

/** Newest first. */
export function inFlight(status) {
  return status?.release ? [status.release, ...(status.earlierReleases ?? [])] : [];
}

/** The releases that are in flight after a write of the status, and those that the write has ended, oldest first. */
export function touchedBy(before, after) {
  const ended = after.history.filter(({ id }) => inFlight(before).some((release) => release.id === id));
  return [...ended, ...inFlight(after)].sort((a, b) => a.id - b.id);
}

/** The release that the status says the step is on. */
export function releaseOn(status, step: number) {
  return inFlight(status).find(({ id }) => id === status.stages?.[step - 1]?.release) ?? status?.release;
}

/** The release that the status says the step runs, or was rolled back from. */
export function lastBegunBy(status, step: number): number | undefined {
  const { returnedFrom, runs } = status.stages?.[step - 1] ?? {};
  return returnedFrom ?? runs;
}

const byName = (targets: Target[]) => new Map(targets.map((target) => [target.name, target]));

export class Catalog {
  private readonly entries = new Map<number, Entry>();
  /** The last version at which each Application was held, was in no step, or was not generated. */
  private readonly leftOutAt = new Map<string, number>();
  /** A status had the reason `LaneStarting`, and no plan with a working generator has followed. */
  private wasStarting = false;
  /** That is because the policy is invalid. */
  private wasPutOff = false;
  /** What the set generated when its generator last worked. */
  private generated: Target[] = [];

  constructor(private readonly simulation: Simulation) {}

  get all() {
    return [...this.entries.values()];
  }

  get(id: number | undefined) {
    return this.entries.get(id);
  }

  /** The step that an Application is in, also if it is no longer generated. */
  stepOf(application, view: View) {
    const target = this.targetsIn(view).find(({ name }) => name === application.metadata.name);
    return target?.step ?? stepOf(this.simulation.setup, application);
  }

  targetsIn(view: View) {
    return view.targets ?? this.generated;
  }

  /** The view, with the release that the step is on in the place of the newest. */
  viewFrom(view: View, step: number): View {
    return { ...view, ...actionsIn(releaseOn(view.status, step)), targets: view.targets && this.membersIn(view) };
  }

  /** In a pipeline, a dropped Application stays in its step while the step's release has it, or the one that the step returns to. */
  membersIn(view: View): Target[] {
    const generated = this.targetsIn(view);
    const staying = (view.pipelined ? this.simulation.applications : []).flatMap((application) => {
      const { name } = application.metadata;
      const step = stepOf(this.simulation.setup, application);
      if (step === Infinity || generated.some((target) => target.name === name)) return [];
      const { release, stop } = actionsIn(releaseOn(view.status, step));
      if (this.get(release?.id)?.left.has(name) && !stop) return [];
      // An abort only interrupts a `rollback --to`, since a plain rollback would go on with it.
      const stops = stop
        ? release.actions.filter(({ action }) => ['Abort', 'Rollback', 'Retry', 'Redeploy'].includes(action))
        : [];
      const back = stops.findLast(({ action, to }) => to !== undefined || action === 'Retry' || action === 'Redeploy');
      const returnsTo = step >= (back?.step ?? 1) ? back?.to : undefined;
      const target = this.get(release?.id)?.targets.get(name) ?? this.get(returnsTo)?.targets.get(name);
      return target ? [{ ...target, step }] : [];
    });
    return [...generated, ...staying];
  }

  revisionsOf({ stated }: Entry, { branches }: Target): string[] {
    return branches.map((branch) => stated.sources.find(({ targetRevision }) => targetRevision === branch)?.revision);
  }

  /** Nothing if the release lacks the Application, or can't be rendered for it. */
  manifestsOf(entry: Entry, name: string) {
    const target = entry.targets.get(name);
    return target && this.simulation.git.render(name, target.values, this.revisionsOf(entry, target));
  }

  wasLeftOutSince({ version }: Pick<Entry, 'version'>, name: string) {
    return this.leftOutAt.get(name) >= version;
  }

  noteStatus(view: View, status) {
    const { api, setup } = this.simulation;
    const before = this.generated;
    this.generated = this.targetsIn(view);
    for (const stated of inFlight(status).toReversed()) {
      if (this.get(stated.id)?.stated.startedAt !== stated.startedAt) this.add(stated, view);
      const entry = this.get(stated.id);
      entry.stated = stated;
      entry.pipelined &&= view.pipelined;
      if (stated.completedAt) entry.completed ??= api.version;
    }
    if (!status.release) return;
    for (const { id, startedAt, actions } of status.history) {
      const entry = this.get(id);
      if (entry?.stated.startedAt === startedAt) entry.stated = { ...entry.stated, actions };
    }
    // The write that begins a split only repeats the stored release, so nothing joins with it.
    // A regrouped release gets its specs only with its first plan, also in a pipeline.
    // So does one that began with nothing generated, and was stopped before the generator worked.
    const isBlank = this.get(status.release.id).targets.size === 0 && actionsIn(status.release).stop;
    const mayJoin =
      !view.pipelined ||
      (isBlank && status.release.sources.length > 0) ||
      (this.wasStarting && status.release.cause === 'Regrouped');
    // An invalid policy puts that first plan off, and the set may be edited meanwhile.
    if (this.wasPutOff && status.release.cause === 'Regrouped')
      this.get(status.release.id).targets = byName(this.generated);
    this.wasPutOff = this.wasStarting && status.reason === 'InvalidPolicy';
    this.wasStarting = status.reason === 'LaneStarting' || this.wasPutOff || (this.wasStarting && !view.targets);
    if (mayJoin && !status.lanes) this.noteJoins(this.get(status.release.id), before, status);
    if (!view.pipelined) {
      const entry = this.get(status.release.id);
      entry.left = new Set(
        [...entry.targets.keys()].filter((name) => this.generated.every((one) => one.name !== name)),
      );
    }
    for (const { name } of [...before, ...this.generated]) {
      const selected = this.generated.some((target) => target.name === name && target.step !== Infinity);
      if (!selected || isHeld(name, view)) this.leftOutAt.set(name, api.version);
    }
    for (let step = 1; step <= setup.steps.length; step++) this.noteStay(step, releaseOn(status, step).id);
  }

  private add(stated, { told, pipelined, allTargets = [] }: View) {
    const { api, git, guarantees } = this.simulation;
    const { knowledge } = guarantees;
    const unread = stated.sources.find(
      ({ targetRevision, revision }) =>
        !knowledge.readings.some((reading) => knowledge.revisionIn(reading, targetRevision) === revision),
    );
    if (unread) guarantees.fail('G2', `release ${stated.id} is at ${short(unread.revision)}, which Git never gave`);
    const targets = byName(this.generated);
    const { id } = stated;
    this.entries.set(id, {
      id,
      stated,
      version: api.version,
      told,
      controllerStartedAt: this.simulation.whole.process.startedAt,
      targets,
      allTargets,
      trueTargets: this.simulation.whole.targets ?? [],
      tips: new Map([...git.reflog.keys()].map((branch) => [branch, git.tip(branch)])),
      pipelined,
      joined: new Set(),
      left: new Set(),
      stays: new Map(),
    });
  }

  private noteJoins({ targets, joined }: Entry, before: Target[], { reason, blockers }) {
    // While no source can be resolved, a new Application may be created, but no release takes it in.
    const takesNewcomers = reason !== 'SourceUnresolved' || blockers?.length > 0;
    for (const target of this.generated) {
      const wasIn = before.some(({ name, step }) => name === target.name && step !== Infinity);
      const known = targets.get(target.name);
      if (known ? wasIn || known.spec === target.spec : !takesNewcomers) continue;
      targets.set(target.name, target);
      joined.add(target.name);
    }
  }

  private noteStay(step: number, id: number) {
    const { version } = this.simulation.api;
    for (const entry of this.entries.values()) {
      const stay = entry.stays.get(step);
      if (entry.id === id && stay?.to !== Infinity) entry.stays.set(step, { from: version, to: Infinity });
      if (entry.id !== id && stay?.to === Infinity) stay.to = version;
    }
  }
}
