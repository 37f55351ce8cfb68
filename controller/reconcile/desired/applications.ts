import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import { controllerOf, type Observed } from '../../argocd/application/observed.ts';
import type { Write } from '../../argocd/application/writes.ts';
import { sameJson } from '../../lib/merge-patch.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { Edit } from '../../lib/sorted-tree.ts';
import { editInSlices, mapInSlices, timeSlices } from '../../lib/time-slices.ts';
import type { Member } from '../../rollout/topology/member.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import type { SetDiff } from '../../rollout/topology/set-diff.ts';
import { stepOf } from '../../rollout/topology/steps.ts';
import type { World } from '../world/world.ts';
import { entriesFor, type Entries, type Entry } from './entries.ts';
import { prepareIgnoreRules, type ApplyUpdates } from './ignore-rules.ts';
import { judgeSteps, type StepFindings } from './step-findings.ts';
import { makeTargets, type MadeTarget, type Pair } from './targets.ts';
import { Validation } from './validation.ts';
import { disableAutoSync, writeFor } from './writes.ts';

export interface DesiredInput {
  set: ApplicationSet;
  config: SetConfig;
  generation: Generation;
}

interface Prepared extends DesiredInput, StepFindings {
  entries: Entries;
  applyUpdates: ApplyUpdates;
  destinationOf: SetDiff['destinationOf'];
  /** After a generator error: the children for which the findings hold. */
  children?: SortedMap<Observed>;
}

/** What the diff has under one name. */
interface Outcome {
  name: string;
  member?: Member;
  write?: Write;
  dropped?: Observed;
}

/** Compares a set's generated Applications with the live ones. Each diff looks only at the names under which something has changed. */
export class DesiredApplications {
  private prepared?: Prepared;
  private validation?: Validation;
  private readonly targets = new Map<string, MadeTarget>();
  /** The names whose ignore rules have failed. */
  private readonly failed = new Set<string>();
  /** The names whose outcome may be out of date. */
  private readonly stale = new Set<string>();
  /** How far the cache's changes have been taken into `stale`. */
  private seen = { children: SortedMap.from<Observed>(), position: -Infinity };
  private members = SortedMap.from<Member>();
  private writes = SortedMap.from<Write>();
  private dropped = SortedMap.from<Observed>();
  private droppedList: Observed[] = [];

  constructor(private readonly world: World) {}

  /** The result describes the cache at one moment. The work takes time, so it is repeated until nothing has changed meanwhile. */
  async diff(input: DesiredInput): Promise<SetDiff> {
    const { applications } = this.world;
    const prepared = await this.prepare(input);
    const validation = (this.validation ??= new Validation(input.set.metadata.name));
    for (;;) {
      await applications.load(input.set, []);
      this.markStale(this.changesInCache(prepared));
      this.markStale(validation.checkAgainst(this.world.installation()));
      if (!this.findingsHold(prepared)) {
        Object.assign(prepared, await this.judge(prepared, prepared.entries));
        continue;
      }
      if (this.stale.size === 0) return this.diffOf(prepared);
      const wanted = [...this.stale].filter((name) => prepared.entries.byName.has(name));
      await applications.load(input.set, wanted);
      await this.update(prepared, validation);
    }
  }

  private async prepare(input: DesiredInput): Promise<Prepared> {
    const { world, prepared: before } = this;
    const { set, config, generation } = input;
    const isSame = before?.generation === generation && before.config === config;
    if (isSame && before.entries.prune === world.installation().prune) return before;

    const applyUpdates = await prepareIgnoreRules(set.spec.ignoreApplicationDifferences ?? []);
    const entries = await entriesFor(input, world, before?.entries);
    const findings = await this.judge(input, entries);

    const old = before?.entries.byName ?? SortedMap.from<Entry>();
    await mapInSlices([...entries.byName.changedSince(old), ...this.failed], (name) => {
      const entry = old.get(name);
      if (entry) this.validation?.forget(entry);
      this.targets.delete(name);
      this.stale.add(name);
    });
    this.failed.clear();
    this.markStale(this.dropped.keys());
    this.markStale(this.members.where(isNotGenerated).keys());
    const destinationOf = destinationsIn(entries);
    return (this.prepared = { ...input, ...findings, entries, applyUpdates, destinationOf });
  }

  private async judge(
    { set, config, generation }: DesiredInput,
    entries: Entries,
  ): Promise<StepFindings & Pick<Prepared, 'children'>> {
    const { applications, lane } = this.world;
    const children = generation.errors.length > 0 ? applications.childrenOf(set) : undefined;
    const notGenerated = children?.list().filter(({ name }) => !entries.byName.has(name));
    const findings = await judgeSteps({ entries, config, notGenerated, isLane: lane !== undefined }, this.prepared);
    return { ...findings, children };
  }

  /** After a generator error, the gates change when an Application that is not generated comes, goes or gets other labels. */
  private findingsHold(prepared: Prepared): boolean {
    const { children: before, entries } = prepared;
    if (!before) return true;
    const { children } = this.seen;
    const isSame = (name: string): boolean =>
      entries.byName.has(name) || sameJson(before.get(name)?.metadata.labels, children.get(name)?.metadata.labels);
    if (!children.changedSince(before).every(isSame)) return false;
    prepared.children = children;
    return true;
  }

  private markStale(names: Iterable<string>): void {
    for (const name of names) this.stale.add(name);
  }

  /** An Application with a generated name need not be a child: it may have no owner, or another. */
  private changesInCache({ set, entries: { byName } }: Prepared): string[] {
    const { applications } = this.world;
    const children = applications.childrenOf(set);
    const { names, position } = applications.claimsSince(this.seen.position);
    const others =
      names?.filter((name) => byName.has(name)) ?? [...byName.keys()].filter((name) => !children.has(name));
    const changed = children.changedSince(this.seen.children);
    this.seen = { children, position };
    return changed.concat(others);
  }

  private async update(prepared: Prepared, validation: Validation): Promise<void> {
    const { entries, applyUpdates } = prepared;
    const pause = timeSlices();
    const outcomes: Outcome[] = [];
    const pairs = new Map<string, Pair>();
    const look = (name: string): void => {
      const entry = entries.byName.get(name);
      const found = entry ? this.ofGenerated(entry, prepared, validation) : this.ofLeftOver(name, prepared);
      if ('entry' in found) pairs.set(name, found);
      else outcomes.push(found);
    };
    await mapInSlices(this.stale, look, pause);
    // One Application may have taken jq over a limit for all, so the failed ones get another try whenever any changes.
    const retried = pairs.size > 0 ? [...this.failed].filter((name) => !pairs.has(name)) : [];
    for (const name of retried) this.targets.delete(name);
    await mapInSlices(retried, look, pause);

    const store = (made: MadeTarget): void => {
      const { name } = made.entry;
      this.targets.set(name, made);
      if (made.mayRetry) this.failed.add(name);
      else this.failed.delete(name);
      outcomes.push(withTarget(made, pairs.get(name)?.live, entries));
    };
    await mapInSlices(await makeTargets([...pairs.values()], entries.rules, applyUpdates), store, pause);

    const edited = async <V>(
      map: SortedMap<V>,
      of: (outcome: Outcome) => V | undefined,
      isSame: IsSame<V>,
    ): Promise<SortedMap<V>> => {
      const edit = (outcome: Outcome): Edit<V> => {
        const [old, value] = [map.get(outcome.name), of(outcome)];
        return [outcome.name, old && value && isSame(old, value) ? old : value];
      };
      return editInSlices(map, await mapInSlices(outcomes, edit, pause), pause);
    };
    this.members = await edited(this.members, ({ member }) => member, isSameMember);
    this.writes = await edited(this.writes, ({ write }) => write, isSameWrite);
    const dropped = await edited(this.dropped, (outcome) => outcome.dropped, Object.is);
    if (dropped !== this.dropped) [this.dropped, this.droppedList] = [dropped, dropped.list()];
    this.stale.clear();
  }

  /** Returns a pair if a target must be made first. */
  private ofGenerated(entry: Entry, { set, config, entries }: Prepared, validation: Validation): Outcome | Pair {
    const { applications } = this.world;
    const { namespace = '' } = set.metadata;
    const { name, step } = entry;
    const [live, owner] = [applications.get(namespace, name), applications.ownerOf(namespace, name)];
    if (owner && (owner.kind !== config.owner.kind || owner.name !== config.owner.name)) {
      applications.contest(namespace, name);
      const problem = `an Application of that name belongs to ${owner.kind} ${owner.name}`;
      return withWrite({ name, step, problem }, entry, entries);
    }
    const problem = validation.faultOf(entry);
    if (problem !== undefined) return withWrite({ name, step, live: owner && live, problem }, entry, entries);
    const made = this.targets.get(name);
    return made && made.shape === live?.shape ? withTarget(made, live, entries) : { entry, live };
  }

  private ofLeftOver(name: string, { config, generation, entries }: Prepared): Outcome {
    const live = this.seen.children.get(name);
    // An Application without a controlling owner is left over from a deleted set with the same name.
    if (!live || !controllerOf(live.metadata)) return { name };
    const write = disableAutoSync(live, entries.rules);
    const [error] = generation.errors;
    if (!error) return { name, write, dropped: live };
    const step = stepOf(config.steps, live.metadata.labels);
    return { name, write, member: { name, step, live, problem: error.message, notGenerated: true } };
  }

  private diffOf({ generation, gates, warnings, destinationOf, entries: { onlyPreviews } }: Prepared): SetDiff {
    const { members, writes } = this;
    return {
      ...{ members, writes, gates, warnings, onlyPreviews, destinationOf },
      invalid: members.where(isInvalid),
      dropped: this.droppedList,
      errors: generation.errors,
    };
  }
}

type IsSame<V> = (a: V, b: V) => boolean;

function destinationsIn({ byName }: Entries): SetDiff['destinationOf'] {
  return (name) => byName.get(name)?.desired.spec.destination;
}

function withTarget({ entry, target, problem }: MadeTarget, live: Observed | undefined, entries: Entries): Outcome {
  return withWrite({ name: entry.name, step: entry.step, live, target, problem }, entry, entries);
}

function withWrite(member: Member, entry: Entry, { rules }: Entries): Outcome {
  return { name: member.name, member, write: writeFor(member, entry, rules) };
}

function isSameMember(a: Member, b: Member): boolean {
  return a.live === b.live && a.target === b.target && sameJson(a, b);
}

function isSameWrite(a: Write, b: Write): boolean {
  return (a.kind === 'create' || b.kind === 'create' || a.live === b.live) && sameJson(a, b);
}

function isNotGenerated({ notGenerated }: Member): boolean {
  return notGenerated === true;
}

function isInvalid({ target, notGenerated }: Member): boolean {
  return !target && !notGenerated;
}
