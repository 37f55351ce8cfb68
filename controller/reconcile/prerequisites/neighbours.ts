/** Answers one plan's questions about Applications outside its lane from the caches, and notes what to wake it for. */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Generation } from '../../api/generation.ts';
import type { Prerequisite } from '../../api/policy.ts';
import { hasLabels } from '../../api/selector.ts';
import { controllerOf, type Observed } from '../../argocd/application/observed.ts';
import { fingerprintOf } from '../../argocd/application/version.ts';
import { memoize } from '../../lib/memoize.ts';
import { isEmptyEntry } from '../../rollout/lanes/empty-entries.ts';
import type {
  Dependant,
  Neighbour,
  Neighbours,
  NeighboursRollout,
  Waiting,
} from '../../rollout/prerequisites/neighbours.ts';
import { releaseOfStep } from '../../rollout/release/in-flight.ts';
import { WITHOUT_NEW_STANDINGS } from '../../rollout/status/reasons.ts';
import { clusterOf, rulesFor, scopeOf } from '../../rollout/topology/prerequisites.ts';
import { waitFor } from '../world/waits.ts';
import { keyOf, rolloutOfSet, type Interest, type Listing, type World } from '../world/world.ts';
import { loadLists, RolloutReader, rulesOfSet } from './rollouts.ts';
import { listingsOf, located, requiredAmong, requiredIn, type Lists, type LocatedListing } from './scopes.ts';

const READING = { what: 'the API server to read the Applications that are required' };
const REREAD_MS = 2_000;

const setsOf = memoize((listings: readonly Listing[]) => new Set(listings.flatMap(({ set }) => set ?? [])));
const specsIn = memoize(
  ({ applications }: Generation) =>
    new Map(applications.map(({ application }) => [application.metadata.name, application.spec])),
);

/** What is known of the plan's own set, beyond what it has stored. */
export interface OwnSet {
  /** An Application that is generated counts as required before it exists. */
  generation: Generation;
  /** Whether the lane of that Application has yet to store a plan for `generation`. */
  isUnplanned?: (application: string) => boolean;
  /** The fingerprint of the spec that the last plan of its lane has for that Application. */
  wantedSpecOf?: (application: string) => string | undefined;
  /** Under `Finish`: whether that Application belongs to the plan's own lane, whose generators stay at commits that lack it. */
  joinsLater?: (application: string) => boolean;
  /** Under `Finish`, in a set without lanes: what the generators give at the newest commits, where `generation` is at the release's. */
  newest?: Generation;
  /** Under `Finish`, while the generators fail at the newest commits: what they give for all lanes at the commits of the plan's own lane. */
  frozen?: Generation;
}

/** Fills the caches with all that these rules lead to, through the rules of other sets too. */
export async function loadNeighbours(world: World, set: ApplicationSet, rules: Prerequisite[]): Promise<void> {
  const { namespace = '', name } = set.metadata;
  const { index } = world.applications;
  const [queue, seen] = [new Set(rules), new Set([name])];
  const load = async (): Promise<void> => {
    for (const { requires } of queue) {
      await index.observe(namespace, requires);
      for (const other of setsOf(index.matching(namespace, requires))) {
        if (seen.has(other)) continue;
        seen.add(other);
        for (const rule of rulesOfSet(world, namespace, other)) queue.add(rule);
        if (rolloutOfSet(world, namespace, other)?.status?.lanes) await world.lanes.start();
        await loadLists(world, namespace, other, keyOf(set.metadata));
      }
    }
  };
  if (rules.length > 0) await waitFor(world, set, READING, load());
}

/** What one rule requires, as far as it has been asked. */
interface Groups {
  lists: Lists;
  scopes: Map<string, Neighbour[]>;
}

export class NeighbourLookup implements Neighbours {
  /** Some rule requires an Application that neither exists nor is generated. */
  hasFoundNone = false;
  private readonly interest: Interest;
  private readonly rollouts: RolloutReader;
  /** A rollout's pieces could not be read, or it has been written since. */
  private hasMetUnread = false;
  private readonly groups = new Map<Prerequisite, Groups>();
  /** By Application: the name of the ApplicationSetRollout or LaneRollout that has its state. */
  private readonly storedIn = new Map<string, string>();
  private readonly rules = new Map<string, Prerequisite[]>();

  constructor(
    private readonly world: World,
    private readonly set: ApplicationSet,
    private readonly own?: OwnSet,
  ) {
    const { namespace = '' } = set.metadata;
    this.interest = { namespace, applications: new Set(), rollouts: new Set(), selectors: new Set() };
    this.rollouts = new RolloutReader(world, namespace, this.interest.rollouts);
  }

  /** Has the set or lane woken when any answer changes, and for nothing that only an earlier plan has read. */
  follow(waitedFor: string[] = []): void {
    const { interest } = this;
    const rollouts = waitedFor.flatMap((name) => this.storedIn.get(name) ?? []);
    interest.awaited = { applications: new Set(waitedFor), rollouts: new Set(rollouts) };
    const hasRead = interest.selectors.size + interest.rollouts.size > 0;
    this.world.follow(keyOf(this.set.metadata), hasRead ? interest : undefined);
    // The plan is kept until the next one, and must not keep all that it has looked up.
    this.groups.clear();
    this.storedIn.clear();
    if (this.hasMetUnread) this.world.wake(keyOf(this.set.metadata), REREAD_MS);
  }

  requiredBy(rule: Prerequisite, scope: string): Neighbour[] {
    const known = this.groups.get(rule) ?? this.groupsFor(rule);
    this.groups.set(rule, known);
    let group = known.scopes.get(scope);
    if (group) return group;
    const { clusters } = this.world.installation();
    const isGenerated = (name: string): boolean =>
      requiredIn(known.lists.generated, rule, scope, clusters).some((one) => one.name === name);
    group = requiredAmong(known.lists, rule, scope, clusters).map((one) => this.neighbourOf(one, isGenerated));
    if (group.length === 0) group = this.addedLater(rule, scope);
    known.scopes.set(scope, group);
    return group;
  }

  dependantsOf(leaving: Observed[]): ReadonlyMap<string, Dependant[]> {
    const { namespace } = this.interest;
    const found = new Map<string, Dependant[]>();
    for (const set of this.world.applications.index.setsIn(namespace)) {
      for (const rule of this.rulesOf(set)) {
        for (const [name, dependants] of this.dependantsUnder(rule, set, leaving))
          found.set(name, [...(found.get(name) ?? []), ...dependants]);
      }
    }
    return found;
  }

  private *dependantsUnder(rule: Prerequisite, set: string, leaving: Observed[]): Iterable<[string, Dependant[]]> {
    const required = leaving.filter(({ metadata }) => hasLabels(metadata.labels, rule.requires));
    if (required.length === 0) return;
    const { clusters } = this.world.installation();
    this.interest.rollouts.add(set);
    const byScope = new Map<string | undefined, LocatedListing[]>();
    for (const one of located(this.matching(rule.match ?? ALL), clusters)) {
      if (one.set !== set || rulesFor(one.labels, [rule]).length === 0) continue;
      if (!byScope.get(scopeOf(rule, one))?.push(one)) byScope.set(scopeOf(rule, one), [one]);
    }
    const names = new Set(leaving.map(({ name }) => name));
    for (const { name, metadata, spec } of required) {
      const scope = scopeOf(rule, { name, labels: metadata.labels, cluster: clusterOf(spec.destination, clusters) });
      const dependants = scope === undefined ? undefined : byScope.get(scope);
      if (scope === undefined || !dependants) continue;
      const others = requiredIn(this.matching(rule.requires), rule, scope, clusters);
      const isStranded = others.every((other) => other.deleting || names.has(other.name));
      yield [name, dependants.map((one) => ({ name: one.name, isStranded, isDeleting: one.deleting }))];
    }
  }

  private matching(labels: Record<string, string>): readonly Listing[] {
    // A plan may pause, and must not miss a change to what it has read by then. Every question begins here.
    if (this.interest.selectors.size === 0) this.world.follow(keyOf(this.set.metadata), this.interest);
    this.interest.selectors.add(labels);
    return this.world.applications.index.matching(this.interest.namespace, labels);
  }

  private addedLater(rule: Prerequisite, scope: string): Neighbour[] {
    this.hasFoundNone = true;
    const listings = this.own?.newest ? listingsOf(this.own.newest, this.set.metadata.name) : [];
    const added = requiredIn(listings, rule, scope, this.world.installation().clusters);
    return added.map(({ name, labels, cluster }) => ({ name, labels, cluster, rules: [], joinsLater: true }));
  }

  private groupsFor(rule: Prerequisite): Groups {
    const generated = this.own ? listingsOf(this.own.generation, this.set.metadata.name) : [];
    return { lists: { generated, live: this.matching(rule.requires) }, scopes: new Map() };
  }

  private neighbourOf(listing: LocatedListing, isGenerated: (name: string) => boolean): Neighbour {
    const { world, interest } = this;
    const { namespace } = interest;
    const { name, labels, cluster, set } = listing;
    interest.applications.add(name);
    const live = world.applications.index.observed(namespace, name);
    if (live && this.isLeftByDeletedSet(live)) return { name, labels, cluster, live, rules: [], isDropped: true };
    if (set === undefined) return { name, labels, cluster, live, rules: [] };
    const stored = this.rollouts.rolloutWith(listing, set);
    if (stored?.isUnread) this.hasMetUnread = true;
    if (stored?.name !== undefined) this.storedIn.set(name, stored.name);
    const isInOtherSet = set !== this.set.metadata.name;
    const isUnplanned = !isInOtherSet && this.own?.isUnplanned?.(name) === true;
    const entry = stored?.ledger?.get(name);
    const state = entry && !isEmptyEntry(entry) ? entry : undefined;
    // It has come back, and its rollout is halted by something that keeps it from taking the Application in.
    const awaitsAPlan =
      !state &&
      !isInOtherSet &&
      WITHOUT_NEW_STANDINGS.some((reason) => reason === stored?.status?.reason) &&
      isGenerated(name);
    const rollout = stored && {
      status: stored.status,
      template: stored.template,
      state,
      reason: awaitsAPlan ? 'EarlierStep' : stored.standings?.get(name)?.reason,
      isInOtherSet,
      isOutdated: stored.isOutdated || isUnplanned,
      hasNewestSpec: () => !isInOtherSet && hasSpecIn(this.own?.generation, live) === true,
      lacksFrozenSpec: () => !isInOtherSet && hasSpecIn(this.own?.frozen, live) === false,
      waiting: () => this.waitingIn(set, stored.status),
    };
    // In a pipeline, one that has come back has no state until its step takes the release that adds it again.
    const isUnlisted =
      live !== undefined &&
      rollout?.status?.release !== undefined &&
      !rollout.state &&
      rollout.reason !== 'EarlierStep';
    // A status that is out of date may be from before the Application came back.
    const isDropped = isUnlisted && (!rollout.isOutdated || (!isInOtherSet && !isGenerated(name)));
    const wanted = rollout || isInOtherSet ? undefined : this.own?.wantedSpecOf?.(name);
    const awaitsSpec = wanted !== undefined && (isUnplanned || wanted !== live?.fingerprint);
    const joinsLater = !live && !isInOtherSet && this.own?.joinsLater?.(name);
    return { name, labels, cluster, live, rules: this.rulesOf(set), rollout, isDropped, awaitsSpec, joinsLater };
  }

  /** False for an Application of our own set: that set has been created again, and is about to adopt it. */
  private isLeftByDeletedSet({ deletedSet, metadata }: Observed): boolean {
    return deletedSet !== undefined && deletedSet !== this.set.metadata.name && !controllerOf(metadata);
  }

  private waitingIn(set: string, status: NeighboursRollout['status']): Waiting[] {
    const { world, interest, own } = this;
    const generated = own && set === this.set.metadata.name ? listingsOf(own.generation, set) : [];
    return (status?.blockers ?? []).flatMap(({ name, step, reason }) => {
      const release = status && reason === 'Prerequisite' ? releaseOfStep(status, step) : undefined;
      if (!release) return [];
      const live = world.applications.index.observed(interest.namespace, name);
      const { labels, destination } = live
        ? { labels: live.metadata.labels, destination: live.spec.destination }
        : (generated.find((one) => one.name === name) ?? {});
      const cluster = clusterOf(destination, world.installation().clusters);
      return labels ? { release, application: { name, labels, cluster, rules: this.rulesOf(set) } } : [];
    });
  }

  private rulesOf(set: string): Prerequisite[] {
    const rules = this.rules.get(set) ?? rulesOfSet(this.world, this.interest.namespace, set);
    this.rules.set(set, rules);
    return rules;
  }
}

/** Returns nothing if the Application does not exist, or is not generated. */
function hasSpecIn(generation: Generation | undefined, live: Observed | undefined): boolean | undefined {
  const spec = live && generation && specsIn(generation).get(live.name);
  return spec && fingerprintOf(spec) === live.fingerprint;
}

const ALL = {};
