import type { Application } from '../../api/application.ts';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import { pinsRevisions } from '../../api/policy.ts';
import {
  DELETION_ANNOTATION,
  PREVIEW_ANNOTATION,
  PREVIOUS_SPEC_ANNOTATION,
  RECORD_ANNOTATION,
  RESTORED_ANNOTATION,
  type Warning,
} from '../../api/rollout.ts';
import { hasRoomForPreviousSpec } from '../../argocd/application/annotations.ts';
import { isAutomated } from '../../argocd/application/automated.ts';
import { controllerOf, type Observed } from '../../argocd/application/observed.ts';
import { whyNotPinned } from '../../argocd/application/pins.ts';
import { unknownSourceField } from '../../argocd/application/sources.ts';
import {
  differenceOf,
  disableAutoSyncPatch,
  targetOf,
  updateOf,
  type Target,
  type WriteRules,
} from '../../argocd/application/target.ts';
import { validateApplications } from '../../argocd/application/validate.ts';
import { annotating, nameOf, withAnnotations, type Write } from '../../argocd/application/writes.ts';
import { usesGenerator } from '../../generate/generators/generate.ts';
import { messageOf } from '../../lib/errors.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { excerpt } from '../../lib/text.ts';
import { mapInSlices, timeSlices } from '../../lib/time-slices.ts';
import { gatesOf, type GatesByStep } from '../../rollout/topology/gates.ts';
import type { Member } from '../../rollout/topology/member.ts';
import { notPinnedWarnings } from '../../rollout/topology/not-pinned.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import type { SetDiff } from '../../rollout/topology/set-diff.ts';
import { stepOf, stepWarnings, UNSELECTED } from '../../rollout/topology/steps.ts';
import { withRestartsIgnored } from '../workloads/ignore-restarts.ts';
import type { Installation, World } from '../world/world.ts';
import { prepareIgnoreRules, type ApplyUpdates, type UpdateOutcome } from './ignore-rules.ts';

interface DesiredEntry {
  desired: Application;
  step: number;
  /** The Application must have the preview annotation. */
  preview: boolean;
  /** The cached target is valid as long as `shape` equals that of the live Application. */
  cached?: { shape: string | undefined; target?: Target; problem?: string };
  /** The member stays the same object until the live Application changes. */
  member?: Member;
}

/** An entry whose cached target was made for another live Application than `live`. */
interface StaleEntry {
  entry: DesiredEntry;
  live: Observed | undefined;
}

interface Prepared {
  rules: WriteRules;
  applyUpdates: ApplyUpdates;
  prune: Installation['prune'];
  /** The generated Applications, as the API server would store them. */
  applications: Application[];
  notPinned: Warning[];
}

/**
 * The Applications of one run of the generators. Each target is cached, so a reconcile costs little where little has
 * changed.
 */
export class DesiredApplications {
  readonly prune: Prepared['prune'];
  private readonly rules: WriteRules;
  private readonly applyUpdates: ApplyUpdates;
  private readonly warnings: Warning[];
  private readonly onlyPreviews: boolean;
  private readonly gates: GatesByStep | undefined;
  private readonly entries = new Map<string, DesiredEntry>();
  private validation?: { against: Installation; faults: Map<string, string> };

  static async of(
    set: ApplicationSet,
    config: SetConfig,
    generation: Generation,
    world: World,
  ): Promise<DesiredApplications> {
    const { settings } = world;
    const { preservedFields = {}, ignoreApplicationDifferences = [] } = set.spec;
    const applyUpdates = await prepareIgnoreRules(ignoreApplicationDifferences);
    const { prune, supportsAutomatedEnabled } = world.installation();
    const { policy } = config;
    // Our own restarts must not leave an Application OutOfSync either.
    const ignoresRestarts = policy?.drift?.ignoreRestarts === true || policy?.restartOnConfigChange === true;
    const applications = await mapInSlices(generation.applications, ({ application }) =>
      prune(ignoresRestarts ? { ...application, spec: withRestartsIgnored(application.spec) } : application),
    );
    const pinning = { ignoreRules: ignoreApplicationDifferences, mayUpdate: config.mayUpdate };
    const rules: WriteRules = {
      owner: config.owner,
      mayUpdate: config.mayUpdate,
      rolling: config.steps.length > 0,
      supportsAutomatedEnabled,
      preserved: {
        labels: [...settings.preservedLabels, ...(preservedFields.labels ?? [])],
        annotations: [...settings.preservedAnnotations, ...(preservedFields.annotations ?? [])],
      },
      treatment: policy,
      pins: pinsRevisions(policy)
        ? ({ metadata, spec }) => whyNotPinned(metadata.name, spec, pinning) === undefined
        : undefined,
    };
    const pinnable = rules.pins
      ? applications.filter(({ metadata }) => stepOf(config.steps, metadata.labels ?? {}) !== UNSELECTED)
      : [];
    const notPinned = notPinnedWarnings(pinnable, pinning);
    return new DesiredApplications(set, config, generation, world, {
      rules,
      applyUpdates,
      prune,
      applications,
      notPinned,
    });
  }

  private constructor(
    private readonly set: ApplicationSet,
    readonly config: SetConfig,
    readonly generation: Generation,
    private readonly world: World,
    { rules, applyUpdates, prune, applications, notPinned }: Prepared,
  ) {
    const { policy } = config;
    [this.rules, this.applyUpdates, this.prune] = [rules, applyUpdates, prune];
    const labelled = applications.map(({ metadata: { name, labels = {} } }) => ({ name, labels }));
    this.onlyPreviews = hasOnlyPreviews(set);
    // Once a pull request has closed, only the preview annotation tells its Application from the set's other
    // Applications.
    const marked = this.onlyPreviews ? [] : generation.applications.filter(({ preview }) => preview);
    const previews = new Set(marked.map(({ application }) => application.metadata.name));
    for (const desired of applications.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))) {
      const { name, labels = {} } = desired.metadata;
      this.entries.set(name, { desired, step: stepOf(config.steps, labels), preview: previews.has(name) });
    }
    const complete = generation.errors.length === 0;
    // After a generator error, the live Applications that were not generated count as members too, so that their steps
    // keep their gates.
    const live = complete ? [] : world.applications.childrenOf(set).filter(({ name }) => !this.entries.has(name));
    const members = [...labelled, ...live.map(({ name, metadata: { labels } }) => ({ name, labels }))];
    const { gates, warnings = [] } = policy ? gatesOf(policy, config.steps, members) : {};
    this.gates = gates;
    // A step or a gate need not apply in every lane, so those are judged for the whole set.
    const ofSteps = (): Warning[] => (world.lane ? [] : [...stepWarnings(config.steps, labelled), ...warnings]);
    this.warnings = rules.rolling && complete ? [...ofSteps(), ...notPinned] : [];
  }

  /** The names of the Applications in each step. Those that no step selects are under -1. */
  membership(): Map<number, string[]> {
    const steps = new Map(this.config.steps.map((step): [number, string[]] => [step.number, []]));
    for (const [name, { step }] of this.entries) if (!steps.get(step)?.push(name)) steps.set(step, [name]);
    return steps;
  }

  /**
   * The result describes the cache at one moment. Making targets takes time, during which Applications may change, so
   * it is repeated until no target is missing.
   */
  async diff(): Promise<SetDiff> {
    for (;;) {
      await this.world.applications.load(this.set, this.entries);
      const faults = this.faults();
      const stale: StaleEntry[] = [];
      const members: Member[] = [];
      for (const [name, entry] of this.entries) {
        const member = this.memberOf(name, entry, faults.get(name));
        if ('entry' in member) stale.push(member);
        else members.push(member);
      }
      if (stale.length === 0) return this.diffOf(members);
      await this.makeTargets(stale);
    }
  }

  /** `members` has one for each entry, in the same order. */
  private diffOf(members: Member[]): SetDiff {
    const { applications } = this.world;
    const { errors } = this.generation;
    const diff = {
      gates: this.gates,
      members,
      dropped: [] as Observed[],
      writes: [] as Write[],
      errors,
      invalid: [] as Member[],
      warnings: this.warnings,
      onlyPreviews: this.onlyPreviews,
      destinationOf: (name: string) => this.entries.get(name)?.desired.spec.destination,
    };
    let index = 0;
    for (const entry of this.entries.values()) {
      const member = members[index++] as Member;
      if (!member.target) diff.invalid.push(member);
      const write =
        annotationWrite(member.live, entry) ??
        (member.target ? this.writeFor(member, member.target, entry) : this.disableAutoSync(member.live));
      if (write) diff.writes.push(write);
    }
    for (const live of applications.childrenOf(this.set)) {
      // An Application without a controlling owner is left over from a deleted set with the same name.
      if (this.entries.has(live.name) || !controllerOf(live.metadata)) continue;
      const step = stepOf(this.config.steps, live.metadata.labels);
      if (errors[0]) diff.members.push({ name: live.name, step, live, problem: errors[0].message, notGenerated: true });
      else diff.dropped.push(live);
      const write = this.disableAutoSync(live);
      if (write) diff.writes.push(write);
    }
    return {
      ...diff,
      members: SortedMap.byName(members),
      invalid: SortedMap.byName(diff.invalid),
      writes: SortedMap.from(diff.writes.map((write) => [nameOf(write), write])),
    };
  }

  private faults(): Map<string, string> {
    const against = this.world.installation();
    if (this.validation?.against !== against) {
      const applications = this.generation.applications.map(({ application }) => application);
      this.validation = { against, faults: validateApplications(this.set.metadata.name, applications, against) };
    }
    return this.validation.faults;
  }

  private memberOf(name: string, entry: DesiredEntry, fault: string | undefined): Member | StaleEntry {
    const { namespace = '' } = this.set.metadata;
    const { step, member } = entry;
    const live = this.world.applications.get(namespace, name);
    // The live Application is unchanged, its owner included, so nothing below would differ.
    if (live && member?.live === live && fault === undefined) return member;
    const owner = this.world.applications.ownerOf(namespace, name);
    if (owner && (owner.kind !== this.config.owner.kind || owner.name !== this.config.owner.name)) {
      this.world.applications.contest(namespace, name);
      return { name, step, problem: `an Application of that name belongs to ${owner.kind} ${owner.name}` };
    }
    if (fault !== undefined) return { name, step, live: owner && live, problem: fault };
    if (!entry.cached || entry.cached.shape !== live?.shape) return { entry, live };
    return (entry.member = { name, step, live, target: entry.cached.target, problem: entry.cached.problem });
  }

  private async makeTargets(stale: StaleEntry[]): Promise<void> {
    // One Application may have taken jq over a limit for all, so the failed ones get another try whenever any changes.
    const changed = new Set(stale.map(({ entry }) => entry));
    const failed = [...this.entries.values()].filter((entry) => entry.member?.problem && !changed.has(entry));
    const entries = [...stale, ...failed.map((entry) => ({ entry, live: entry.member?.live }))];
    const pause = timeSlices();
    const updates = await mapInSlices(
      entries,
      ({ entry, live }) => live && updateOf(entry.desired, live, this.rules),
      pause,
    );
    const outcomes = await this.applyUpdates(updates.flatMap((one) => (one && one.live !== one.desired ? one : [])));
    const store = ({ entry, live }: StaleEntry, index: number): void => {
      const update = updates[index];
      entry.cached = this.targetFor(entry, live, update && (outcomes.get(update) ?? update.live));
      entry.member = undefined;
    };
    await mapInSlices(entries, store, pause);
  }

  private targetFor(
    { desired, step }: DesiredEntry,
    live: Observed | undefined,
    updated: UpdateOutcome | undefined,
  ): NonNullable<DesiredEntry['cached']> {
    try {
      if (updated instanceof Error) throw updated;
      const target = targetOf(desired, live, this.rules, updated);
      // Only an Application in a step has its revisions pinned.
      const field = this.rules.rolling && step !== UNSELECTED ? unknownSourceField(target.spec) : undefined;
      if (field === undefined) return { shape: live?.shape, target };
      const problem = `this version of rollingsync doesn't know ${excerpt(field)}, which may change the revision to deploy`;
      return { shape: live?.shape, problem };
    } catch (error) {
      return { shape: live?.shape, problem: excerpt(messageOf(error)) };
    }
  }

  private writeFor({ live, step }: Member, target: Target, { desired, preview }: DesiredEntry): Write | undefined {
    if (!live) {
      const annotations = { ...target.metadata.annotations, ...(preview && { [PREVIEW_ANNOTATION]: 'true' }) };
      const metadata = {
        name: desired.metadata.name,
        namespace: desired.metadata.namespace,
        ...target.metadata,
        annotations,
      };
      const { operation: _requested, ...rest } = desired;
      return { kind: 'create', application: { ...(this.rules.rolling ? rest : desired), metadata, spec: target.spec } };
    }
    if (live.deleting) return undefined;
    const ungated = step === UNSELECTED && (live.fingerprint !== target.fingerprint || live.pinnedTo !== undefined);
    const patch = ungated ? differenceOf(live, target.metadata, target.spec) : target.patch;
    if (patch) {
      const fits =
        live.previousSpec === undefined || hasRoomForPreviousSpec(live.previousSpec, target.metadata.annotations);
      return {
        kind: 'update',
        live,
        patch: fits ? patch : withAnnotations(patch, { [PREVIOUS_SPEC_ANNOTATION]: null }),
      };
    }
    const stale = live.hasRecord && !this.rules.rolling;
    return stale
      ? { kind: 'mark', live, patch: annotating({ [RECORD_ANNOTATION]: null, [PREVIOUS_SPEC_ANNOTATION]: null }) }
      : undefined;
  }

  private disableAutoSync(live: Observed | undefined): Write | undefined {
    if (!live || live.deleting || !this.rules.rolling || !isAutomated(live.spec)) return undefined;
    const patch = disableAutoSyncPatch(live, this.rules.supportsAutomatedEnabled);
    return patch && { kind: 'update', live, patch };
  }
}

/**
 * The write that brings our annotations on a generated Application up to date. If the Application was marked for
 * deletion and is generated again, the mark is removed, and with it any confirmation of the deletion.
 */
function annotationWrite(live: Observed | undefined, { preview }: DesiredEntry): Write | undefined {
  if (!live || live.deleting || (live.deletionMark === undefined && live.preview === preview)) return undefined;
  const restored = live.deletionMark !== undefined && {
    [DELETION_ANNOTATION]: null,
    [RESTORED_ANNOTATION]: String(live.restored + 1),
  };
  const previewMark = live.preview !== preview && { [PREVIEW_ANNOTATION]: preview ? 'true' : null };
  return { kind: 'mark', live, patch: annotating({ ...restored, ...previewMark }) };
}

export function hasOnlyPreviews(set: ApplicationSet): boolean {
  const { spec } = set;
  return (
    spec.generators.length > 0 &&
    spec.generators.every((generator) =>
      usesGenerator({ ...set, spec: { ...spec, generators: [generator] } }, 'pullRequest'),
    )
  );
}
