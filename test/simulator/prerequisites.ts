/** An Application waits for those that it requires, directly or not, and for no longer than they need. */
import { SECOND } from './clock.ts';
import { pinsOf, requirementsOf, targetsOf, specOf, valuesOf, type Target } from './design.ts';
import { holds, NAMES, PLATFORM_APP, type Manifests } from './git.ts';
import type { Snapshot, View } from './knowledge.ts';
import { releaseOn, type Entry } from './releases/catalog.ts';
import { isHeld } from './requests.ts';
import type { Simulation } from './simulation.ts';

const PLATFORM_TARGET = { name: PLATFORM_APP, values: 't0 e0', spec: 't0 e0 n0', branches: ['main'] };

/** The items from the first that is `item`. */
const from = <T>(items: T[], item: T) => items.slice(Math.max(0, items.indexOf(item)));
const combinations = (lists: string[][]) =>
  lists.reduce((all, list) => all.flatMap((prefix) => list.map((one) => [...prefix, one])), [[]] as string[][]);

export class Prerequisites {
  /** The last version at which each Application existed, while its rollout had found that the set no longer generates it. */
  private readonly droppedUntil: Map<string, number>;

  constructor(
    private readonly simulation: Simulation,
    ofSet?: Prerequisites,
  ) {
    this.droppedUntil = ofSet?.droppedUntil ?? new Map();
  }

  private get guarantees() {
    return this.simulation.guarantees;
  }

  requiredBy(name: string) {
    const names = new Set([name]);
    for (const one of names)
      for (const [dependant, required] of requirementsOf(this.simulation.setup))
        if (dependant === one) names.add(required);
    return [...names].slice(1);
  }

  /** Even a failure that lasts only a moment sends a notification, and may let a later step or a newer commit go ahead. */
  judgeStatus(view: View, { blockers = [] }) {
    this.noteDropped(view);
    const blameless = blockers.find((one) => one.reason === 'PrerequisiteFailed' && !this.mayHaveFailedFor(one));
    if (blameless)
      this.guarantees.fail('prerequisites', `nothing has failed, and the status says: ${blameless.message}`);
  }

  private noteDropped({ allTargets }: View) {
    const { api, argo } = this.simulation;
    for (const name of allTargets ? NAMES : []) {
      const { object } = argo.applications.get(name) ?? {};
      if (object && !this.simulation.has(name, object.metadata.labels)) continue;
      if (object && allTargets.every((target) => target.name !== name)) this.droppedUntil.set(name, Infinity);
      else if (this.droppedUntil.get(name) === Infinity) this.droppedUntil.set(name, api.version);
    }
  }

  wasDroppedSince(name: string, version: number) {
    return this.droppedUntil.get(name) >= version;
  }

  judgeCreation(target: Target | undefined, view: View) {
    const promoted = view.currentActions.some(
      ({ action, application, step }) =>
        action === 'Promote' && (application === target?.name || step === target?.step),
    );
    if (target?.step < Infinity && !promoted) this.judgeTurn(target.name, 'created', view);
  }

  /** `view` is that of the release which the Application is given. */
  judgeTurn(name: string, what: string, view: View) {
    const { knowledge, catalog } = this.guarantees;
    for (const required of this.requiredBy(name)) {
      const enough = this.manifestsSince(catalog.get(view.release?.id), required);
      const problems = knowledge.since(view, required).map((snapshot) => problemIn(snapshot, enough));
      if (problems.every(Boolean))
        this.guarantees.fail(
          'prerequisites',
          `${name} is ${what}, though ${required} ${problems.at(-1) ?? 'is missing'}`,
        );
    }
  }

  /** Without a view, the deletion needs no knowledge of the controller's to be wrong. */
  judgeDeletion(name: string, others, view?: View) {
    const exists = (one: string) =>
      others.some(({ metadata }) => metadata.name === one) &&
      (!view || this.guarantees.knowledge.since(view, one).every(({ spec }) => spec));
    const [dependant] =
      requirementsOf(this.simulation.setup).find(([one, required]) => required === name && exists(one)) ?? [];
    if (dependant) this.guarantees.fail('prerequisites', `${name} is deleted before ${dependant}, which requires it`);
  }

  /** Whether something has gone wrong that lets the Application count against `maxFailures` in that release. */
  mayHaveFailedFor(target: Pick<Target, 'name' | 'step'>, entry = this.releaseOf(target)) {
    return this.hasHadTrouble(target.name) || this.wasLeftWithout(target, entry, entry?.version);
  }

  /** At rest, a required Application that has come back is no excuse any more. */
  mayStillFailFor(target: Target) {
    return this.hasHadTrouble(target.name) || this.wasLeftWithout(target, this.releaseOf(target), Infinity);
  }

  /** Whether something has gone wrong at any time with an Application that this one requires, or with its rollout. */
  hasHadTrouble(name: string) {
    const { whole, setup, git } = this.simulation;
    const { knowledge, manualSyncs } = this.guarantees;
    const all = this.requiredBy(name);
    const subjects = all.length > 0 ? [whole, ...whole.lanes.all] : [];
    const stopped = subjects.some(
      ({ guarantees: { requests, catalog }, monitoring }) =>
        monitoring.hasFailed ||
        requests.asked.some(({ action }) => action === 'Abort' || action === 'Rollback') ||
        catalog.all.some(({ stated }) => stated.halt || stated.actions?.some(({ by }) => by === 'the policy')),
    );
    const timed = all.length > 0 && (setup.steps.some(({ deadline }) => deadline) || git.lost);
    const isUnwell = ({ troubled, spec }: Snapshot) => troubled || spec?.includes('empty');
    return (
      stopped ||
      timed ||
      this.mayHaveWaitedInCircle(all) ||
      all.some((one) => manualSyncs.has(one) || knowledge.all(one).some(isUnwell) || this.rendersNothing(one))
    );
  }

  /** At rest: what is really wrong with an Application that this one requires. */
  causeFor({ name, step }: Target) {
    const entry = this.releaseOf({ step });
    const all = this.requiredBy(name);
    if (all.some((one) => this.isUnwell(one) || this.isDropped(one))) return 'unwell';
    if (all.some((one) => this.isBehind(one, entry, step))) return 'behind';
    return all.some((one) => this.awaitsPoll(one)) ? 'unconfirmed' : undefined;
  }

  /** All that is unfinished waits only for Applications of the set to take their turn, and nobody keeps any from it. */
  deadlock() {
    const { subjects, targets = [], git } = this.simulation;
    const unfinished = subjects.filter(({ status }) => status.phase !== 'Completed');
    const isFree = (required: string) => {
      const target = targets.find(({ name }) => name === required);
      const subject = target && subjects.find((one) => one.has(required, target.labels));
      return (
        target?.step < Infinity &&
        unfinished.includes(subject) &&
        !isHeld(required, subject) &&
        !this.isUnwell(required, true)
      );
    };
    const onlyWaits = ({ status: { blockers, reason, release } }: Simulation) =>
      reason === 'Prerequisite' &&
      !release.actions?.some(({ action }) => action === 'Skip') &&
      blockers.every((one) => one.reason === reason && this.requiredBy(one.name).every(isFree));
    const isStuck = unfinished.length > 0 && !git.lost && unfinished.every(onlyWaits);
    return isStuck && `Applications wait for each other: ${unfinished.map(({ status }) => status.message).join(' ')}`;
  }

  /** The policy is invalid only for a lane with an Application that would have to come before itself. */
  problemInInvalidPolicy() {
    const { whole, setup } = this.simulation;
    const view = this.guarantees.knowledge.view();
    const all = (view.allTargets ?? []).filter(({ step }) => step !== Infinity);
    const laneOf = ({ name, labels }: Target) => whole.lanes.areOn && whole.lanes.laneOf(name, labels);
    const comesAfter = (a: Target, b: Target) =>
      (laneOf(a) === laneOf(b) && a.step > b.step) ||
      requirementsOf(setup).some(([one, required]) => one === a.name && required === b.name);
    const precedesItself = (target: Target) => {
      const earlier = new Set(all.filter((other) => comesAfter(target, other)));
      for (const one of earlier) for (const other of all) if (comesAfter(one, other)) earlier.add(other);
      return earlier.has(target);
    };
    const isTrue = all.some((target) => this.simulation.has(target.name, target.labels) && precedesItself(target));
    return isTrue ? undefined : 'the policy is called invalid, though its order can be kept';
  }

  /** Every rendering of the required Application that has all the changes which are no newer than the release. */
  private manifestsSince(entry: Entry | undefined, name: string): Manifests[] | undefined {
    const { git } = this.simulation;
    const then = this.targetIn(entry, name);
    if (!then) return undefined;
    const revisions = then.branches.map((branch) => from(git.reflog.get(branch), revisionIn(entry, branch)));
    return this.specsSince(then).flatMap((spec) =>
      combinations(revisions).map((pins) => git.render(name, spec.replace(/ \S+$/, ''), pins)),
    );
  }

  /** The spec that the set had for it, and all that it may have had since. */
  private specsSince({ name, spec }: Pick<Target, 'name' | 'spec'>) {
    const { setup, git, designs } = this.simulation;
    if (name === PLATFORM_APP) return [spec];
    const history = [...designs.values()];
    const files = setup.gitGenerator ? git.reflog.get('main').map((revision) => git.tree(revision)) : history;
    const parts = [
      history.map(({ value }) => value),
      files.flatMap(({ elements }) => elements?.find((element) => element.name === name)?.value ?? []),
      history.map(({ note }) => note),
    ];
    const later = spec.split(' ').map((part, index) => [...new Set(from(parts[index], part))]);
    return combinations(later).map((words) => words.join(' '));
  }

  /** Another lane, which requires this one in turn, has begun a newer release while ours was unfinished. One of them must give way. */
  private mayHaveWaitedInCircle(required: string[]) {
    const { whole, setup, lane } = this.simulation;
    if (!lane || !(setup.finish || setup.pipeline)) return false;
    const others = whole.lanes.all.filter((other) => other.lane !== lane);
    const has = ({ guarantees }: Simulation, name: string) =>
      guarantees.catalog.all.some(({ targets }) => targets.has(name));
    const requiresUs = requirementsOf(setup).some(
      ([one, its]) => has(this.simulation, its) && others.some((other) => has(other, one)),
    );
    const overtakes = ({ version }: Entry) =>
      this.guarantees.catalog.all.some((ours) => ours.version < version && version < (ours.completed ?? Infinity));
    return (
      requiresUs &&
      others.some((other) => required.some((one) => has(other, one)) && other.guarantees.catalog.all.some(overtakes))
    );
  }

  /** The set no longer generates it, so it gets no change that it may lack. */
  private isDropped(name: string) {
    const { targets } = this.simulation.whole;
    return name !== PLATFORM_APP && targets?.every((target) => target.name !== name);
  }

  /**
   * The release can't bring an Application that this one requires. Either that has lingered as a dropped Application at the version
   * `since` or later, or it joins the same step of a pipeline only after the release.
   */
  private wasLeftWithout({ name, step }: Pick<Target, 'name' | 'step'>, entry: Entry | undefined, since = Infinity) {
    const { catalog, knowledge } = this.guarantees;
    const later = catalog.all.filter(({ id }) => id > entry?.id).flatMap(({ targets }) => [...targets.values()]);
    const joinsLater = (required: string) =>
      entry?.pipelined &&
      !(entry.targets.get(required)?.step < Infinity) &&
      [...later, ...catalog.targetsIn(knowledge.view())].some((one) => one.name === required && one.step === step);
    // Under Finish, a commit may add it to a lane whose git generator stays at the release's commit.
    const { setup, lane, whole } = this.simulation;
    const isAddedLater = (required: string) =>
      lane &&
      setup.finish &&
      setup.gitGenerator &&
      entry &&
      !entry.targets.has(required) &&
      whole.targets?.some((one) => one.name === required && this.simulation.has(required, one.labels));
    return this.requiredBy(name).some(
      (one) => this.wasDroppedSince(one, since) || joinsLater(one) || isAddedLater(one),
    );
  }

  private releaseOf({ step }: Pick<Target, 'step'>) {
    return this.guarantees.catalog.get(releaseOn(this.simulation.status ?? {}, step)?.id);
  }

  private isUnwell(name: string, mayBeMissing = false) {
    const { deployment, object } = this.applicationNamed(name) ?? {};
    if (!object) return !mayBeMissing;
    const { health, sync, operationState } = object.status;
    const failed = deployment.lastSyncFailed || ['Failed', 'Error'].includes(operationState?.phase);
    const isNew = mayBeMissing && health.status === 'Missing';
    const busy = object.operation || object.metadata.deletionTimestamp;
    return Boolean(
      failed ||
      busy ||
      (health.status !== 'Healthy' && !isNew) ||
      sync.status === 'Unknown' ||
      deployment.drifted.size > 0,
    );
  }

  /**
   * Argo CD has looked at it only in the moment after its sync, and then saw resources that differ. So its health may be from before
   * the sync. The controller may not refresh one that is held, or that it does not manage.
   */
  private awaitsPoll(name: string) {
    const { reconciledAt, operationState, resources = [] } = this.applicationNamed(name).object.status;
    const isUntouchable =
      name === PLATFORM_APP
        ? this.simulation.setup.plainPlatform
        : this.simulation.whole.subjects.some((one) => isHeld(name, one));
    return (
      isUntouchable &&
      Date.parse(reconciledAt) < Date.parse(operationState?.finishedAt) + 3 * SECOND &&
      resources.some(({ status, requiresPruning }) => status === 'OutOfSync' && !requiresPruning)
    );
  }

  /**
   * It is not behind if it has the release's change or the newest one, or if the controller has synced it to a later one. Of a
   * source that the release lacks, the commit that was the newest when the release began is due.
   */
  private isBehind(name: string, entry: Entry, step: number) {
    const { git, whole, renderer, setup } = this.simulation;
    const { deployment, object, edited } = this.applicationNamed(name);
    const then = this.targetIn(entry, name) ?? { name, spec: specOf(object), branches: this.branchesOf(name) };
    if (edited || this.guarantees.manualSyncs.has(name) || renderer.hasFailed || this.runsUnknownRevision(name))
      return true;
    // The spec that it lacks may be the release's own, after a revert. And if it was dropped for a while, nothing tells that spec's age.
    const current = whole.targets?.find((target) => target.name === name)?.spec ?? specOf(object);
    const truly = entry.trueTargets.find((target) => target.name === name);
    const wasDropped = this.droppedUntil.has(name) || !truly;
    if (current !== specOf(object) && (wasDropped || [then.spec, truly.spec].includes(current))) return true;
    // Nor does anything tell the age of a spec that the controller first saw after a restart.
    if (current !== specOf(object) && this.wasFirstSeenAtAStart(name, specOf(object), entry)) return true;
    // It has not moved since the release began. That the set had its old spec again for a moment does not put it ahead.
    const hasKeptItsSpec = this.guarantees.knowledge.since(entry, name).every(({ spec }) => spec === specOf(object));
    if (hasKeptItsSpec && ![current, then.spec].includes(specOf(object))) return true;
    const lacksSpec = [then, truly ?? then].some((target) => !this.specsSince(target).includes(specOf(object)));
    if (lacksSpec || !deployment.sound) return true;
    const due = then.branches.map(
      (branch) => revisionIn(entry, branch) ?? this.joinedAt(name, entry, branch) ?? entry.tips.get(branch),
    );
    const synced = whole.lanes.regrouping.lastSynced(name) ?? object.status.history?.at(-1)?.revision;
    const isLater = (branch: string, at: number) =>
      git.reflog.get(branch).indexOf([synced].flat()[at]) >= git.reflog.get(branch).lastIndexOf(due[at]);
    const versions = [due, then.branches.map((branch) => git.tip(branch))];
    // Commit ids have no order, and nothing records that Argo CD's own sync was to a later one.
    const isPlain = name === PLATFORM_APP && setup.plainPlatform;
    if (!isPlain && then.branches.every(isLater)) versions.push([synced].flat());
    const has = setup.prune ? sameResources : holds;
    // Argo CD does not compare a resource that is left to prune, so nothing says whether it is what a later commit brings back.
    const leftovers = object.status.resources?.filter(({ requiresPruning }) => requiresPruning) ?? [];
    const hasIt = (pins: string[]) => {
      const manifests = git.render(name, valuesOf(object.spec), pins);
      return has(deployment.applied, manifests) && !leftovers.some((resource) => resource.name in manifests);
    };
    // A new spec is a change too, and is taken only with the sync that follows it.
    const last = whole.subjectOf(object).guarantees.deliveries.findLast((one) => one.name === name);
    const lacksChange = !hasIt(due) || (last !== undefined && last.synced === undefined);
    if (lacksChange && this.awaitsSyncByHand(name, entry, step)) return true;
    return !versions.some(hasIt) || this.awaitsItsTurn(name, entry, step);
  }

  /** The first release of its rollout with another spec than `spec` was also the first after a start of the controller. */
  private wasFirstSeenAtAStart(name: string, spec: string, ours: Entry) {
    const { all } = this.simulation.whole.subjectOf(this.applicationNamed(name).object).guarantees.catalog;
    const first = all.findIndex(({ version, targets }) => version > ours.version && targets.get(name)?.spec !== spec);
    return first > 0 && all[first].controllerStartedAt !== all[first - 1].controllerStartedAt;
  }

  /** An Application that joins an older release of its own lane brings its source along, and that counts as part of the older release. */
  private joinedAt(name: string, ours: Entry, branch: string) {
    const { catalog } = this.simulation.whole.subjectOf(this.applicationNamed(name).object).guarantees;
    const theirs = catalog.all.findLast(({ version }) => version < ours.version);
    return theirs?.joined.has(name) ? revisionIn(theirs, branch) : undefined;
  }

  /**
   * A person has yet to sync the required Application, which is in the dependant's step or in the open step of another lane. That
   * holds even if a commit that nobody has noticed reverts the change.
   */
  private awaitsSyncByHand(name: string, entry: Entry, step: number) {
    const { whole, design } = this.simulation;
    const { object } = this.applicationNamed(name);
    const itsRollout = whole.subjectOf(object);
    const isNext =
      itsRollout.lane === this.simulation.lane
        ? entry.targets.get(name)?.step === step && design.maxUpdates[step - 1] === 0
        : itsRollout.status?.blockers?.some((one) => one.name === name && one.reason === 'ManualSync');
    return isNext && object.status.sync.status === 'OutOfSync' && !isHeld(name, itsRollout);
  }

  /**
   * Nothing says what this OutOfSync Application runs. Argo CD has never synced it with its unpinned spec, and no rollout kept track
   * of it while it was in no step.
   */
  runsUnknownRevision(name: string) {
    const { setup, designs, git } = this.simulation;
    const { spec, status } = this.applicationNamed(name).object;
    const last = status.history?.at(-1);
    const files = setup.gitGenerator ? git.reflog.get('main').map((revision) => git.tree(revision)) : [];
    const targets = [
      ...[...designs.values()].flatMap((design) => targetsOf(setup, design, design.elements ?? [])),
      ...files.flatMap(({ elements }) => targetsOf(setup, this.simulation.design, elements ?? [])),
    ];
    const wasUnselected =
      this.droppedUntil.has(name) || targets.some((target) => target.name === name && target.step === Infinity);
    return wasUnselected && (!last || (pinsOf(last) && !pinsOf(spec))) && status.sync.status === 'OutOfSync';
  }

  /** On the same release, it goes first even if that release only gives it a spec that changes no manifest. */
  private awaitsItsTurn(name: string, entry: Entry, step: number) {
    const target = entry.targets.get(name);
    const { object } = this.applicationNamed(name);
    return target?.step <= step && specOf(object) !== target.spec;
  }

  private rendersNothing(name: string) {
    const { git } = this.simulation;
    const images = [...git.reflog.values()].flat().map((revision) => git.tree(revision).folders[name].image);
    return images.some((image) => /empty|unrenderable/.test(image));
  }

  private branchesOf(name: string) {
    return targetsOf(this.simulation.setup, this.simulation.design, [{ name, step: 1, value: '' }])[0].branches;
  }

  private targetIn(entry: Entry | undefined, name: string) {
    return entry && (name === PLATFORM_APP ? PLATFORM_TARGET : entry.allTargets.find((target) => target.name === name));
  }

  private applicationNamed(name: string) {
    return this.simulation.managed.find((application) => application.name === name);
  }
}

/** `enough` is absent if nothing says which changes are due. */
function problemIn({ spec, busy, failed, reportedHealth, applied }: Snapshot, enough: Manifests[] | undefined) {
  if (!spec) return 'is missing';
  if (busy) return 'is syncing or being deleted';
  if (failed) return 'has failed';
  if (reportedHealth !== 'Healthy') return `is ${reportedHealth ?? 'of unknown health'}`;
  return enough && !enough.some((manifests) => holds(applied, manifests)) ? 'lacks an earlier change' : undefined;
}

function sameResources(applied: Manifests, wanted: Manifests | undefined) {
  return holds(applied, wanted) && holds(wanted, applied);
}

function revisionIn({ stated }: Entry, branch: string): string | undefined {
  return stated.sources.find(({ targetRevision }) => targetRevision === branch)?.revision;
}
