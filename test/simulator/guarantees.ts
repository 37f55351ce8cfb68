/** Judges each of the controller's writes as it lands, by what the model knows to have been deployed. */
import { DELETED_SET_ANNOTATION } from '../../controller/api/deletion-guard.ts';
import { AWAITED_ANNOTATION, DELETION_ANNOTATION, RESTORED_ANNOTATION } from '../../controller/api/rollout.ts';
import { mergePatch } from '../../controller/lib/merge-patch.ts';
import { APPS, LANES, PIECES, ROLLOUTS, SNAPSHOTS } from './api-server.ts';
import { REFRESH, revisionsOf } from './argocd.ts';
import { Deletions } from './deletions.ts';
import { pinsOf, PLATFORM, sourcesOf, specOf, valuesOf, targetsOf, type Target } from './design.ts';
import { Gates } from './gates.ts';
import { holds, PLATFORM_APP, short } from './git.ts';
import { Knowledge, RETRIES, type View } from './knowledge.ts';
import { judgeNewRelease } from './lanes/isolation.ts';
import { judgeSummary } from './lanes/summary.ts';
import type { Request } from './network.ts';
import { Order } from './order.ts';
import { missingPiece } from './pieces.ts';
import { Pipeline } from './pipeline/pipeline.ts';
import { Prerequisites } from './prerequisites.ts';
import { Catalog, releaseOn } from './releases/catalog.ts';
import { Passes } from './releases/passes.ts';
import { Returns } from './releases/returns.ts';
import { missingSnapshot } from './releases/snapshots.ts';
import { Suspicion } from './releases/suspicion.ts';
import { Requests } from './requests.ts';
import { SetDeletion } from './set-deletion.ts';
import type { Simulation } from './simulation.ts';
import { Stops } from './stops.ts';

/** These fields only say whether an Application may be deleted, so the controller may write them during a hold. */
const DELETION_MARKS = [DELETION_ANNOTATION, RESTORED_ANNOTATION, DELETED_SET_ANNOTATION, 'ownerReferences'];

export interface Violation {
  guarantee: string;
  message: string;
}

/** A spec or a full sync that the controller has sent to an Application. */
export interface Delivery {
  uid: string;
  name: string;
  step: number;
  /** The API server's version before the write. */
  version: number;
  release: number;
  attempt: string;
  /** The spec and the revisions of a sync. */
  synced?: string;
  /** The controller's previous sync of the Application failed. */
  followsFailure: boolean;
  /** `turn`: the rollout has reached the Application's step. */
  purpose: 'turn' | 'promotion' | 'rollback';
}

/** The judges of a set, or of one of its lanes. Those of the whole set keep the verdict and the counts, and judge deletions. */
export class Guarantees {
  readonly knowledge: Knowledge;
  readonly order: Order;
  readonly gates: Gates;
  readonly requests: Requests;
  readonly stops: Stops;
  readonly deletions: Deletions;
  readonly setDeletion: SetDeletion;
  readonly catalog: Catalog;
  readonly passes: Passes;
  readonly returns: Returns;
  readonly suspicion: Suspicion;
  readonly prerequisites: Prerequisites;
  readonly pipeline?: Pipeline;
  violation?: Violation;
  /** The controller's writes, less those that it repeats for as long as a comparison fails. */
  writes = 0;
  /** The specs, syncs and terminations among them, in both sets. */
  operations = 0;
  /** Describes the controller's last write. */
  lastWrite?: () => string;
  /** For a lane that a split has made: the release that the set was on. */
  inheritedRelease?: number;
  private lastCompletion?: string;
  deliveries: Delivery[] = [];
  /** For each Application that a person has synced: the controller's last sync before that, and what the person synced it to. */
  readonly manualSyncs: Map<string, { synced?: string; to: string; changes: number; version: number }>;

  constructor(private readonly simulation: Simulation) {
    const ofSet = simulation.lane === undefined ? undefined : simulation.whole.guarantees;
    this.manualSyncs = ofSet?.manualSyncs ?? new Map();
    this.knowledge = new Knowledge(simulation, ofSet?.knowledge);
    this.order = new Order(simulation);
    this.gates = new Gates(simulation);
    this.requests = new Requests(simulation);
    this.stops = new Stops(simulation);
    this.deletions = ofSet?.deletions ?? new Deletions(simulation);
    this.setDeletion = ofSet?.setDeletion ?? new SetDeletion(simulation);
    this.catalog = new Catalog(simulation);
    this.passes = new Passes(simulation);
    this.returns = new Returns(simulation);
    this.suspicion = new Suspicion(simulation);
    this.prerequisites = new Prerequisites(simulation, ofSet?.prerequisites);
    if (simulation.setup.pipeline !== undefined) this.pipeline = new Pipeline(simulation);
  }

  fail(guarantee: string, message: string) {
    const { lane, whole, clock } = this.simulation;
    if (lane) return whole.guarantees.fail(guarantee, `in lane ${lane}, ${message}`);
    if (!this.violation) clock.note(`BROKEN, ${guarantee}: ${message}`);
    this.violation ??= { guarantee, message };
  }

  /** Replaces all that these judges remember of releases by a copy of what the others do. */
  continueFrom(others: Guarantees) {
    const judgesOf = ({ order, gates, requests, stops, catalog, suspicion, pipeline }: Guarantees) => [
      ...[order, gates, requests, stops, catalog, suspicion],
      ...(pipeline ? [pipeline.steps] : []),
    ];
    judgesOf(others).forEach(({ simulation: _theirs, ...memory }, index) =>
      Object.assign(judgesOf(this)[index], structuredClone(memory)),
    );
    [this.deliveries, this.lastCompletion] = [[...others.deliveries], others.lastCompletion];
    this.knowledge.continueFrom(others.knowledge);
    this.inheritedRelease = others.catalog.all.at(-1)?.id;
  }

  /** The controller has nothing left to write for what it knows. */
  caughtUp() {
    if (!this.knowledge.hasView) return;
    const view = this.knowledge.view();
    const blind = this.simulation.setup.gitGenerator && this.knowledge.cutOff;
    if (blind || view.set.metadata.generation !== this.simulation.set?.metadata.generation) return;
    this.deletions.caughtUp(view);
    this.setDeletion.caughtUp(view);
  }

  lastSync(name: string) {
    const uid = this.simulation.api.get(APPS, name)?.metadata.uid;
    return this.deliveries.findLast((delivery) => delivery.uid === uid && delivery.synced);
  }

  syncedByHand(name: string, revisions: string[]) {
    const { api } = this.simulation;
    const to = `${specOf(api.get(APPS, name))} ${revisions.join()}`;
    this.deploymentOf(name).updating = false;
    this.manualSyncs.set(name, {
      synced: this.lastSync(name)?.synced,
      to,
      changes: this.knowledge.changes.length,
      version: api.version,
    });
  }

  /** Wraps a write, so that it is judged when it lands by what was known when it was sent. */
  judging(request: Request, perform: () => unknown) {
    const { api, whole, lane, stored } = this.simulation;
    const total = whole.guarantees;
    const heard = [...whole.lanes.heard];
    const { plural, name } = request;
    const judged = name !== PLATFORM && name !== PLATFORM_APP;
    const view = judged && this.knowledge.view();
    return () => {
      const before = api.get(plural, name);
      const wasSound = this.deploymentOf(name)?.sound;
      const answer = perform();
      const after = api.get(plural, name);
      const retrying = request.body.metadata?.annotations && before?.status?.sync?.status === 'Unknown';
      if (!retrying) [total.writes, total.lastWrite] = [total.writes + 1, () => changeOf(request, before, after)];
      const { operation, spec, status } = request.body;
      if (plural === APPS && request.verb === 'patch' && (operation || spec || status)) total.operations++;
      if (name === PLATFORM && request.verb === 'patch' && request.body.metadata?.annotations?.[AWAITED_ANNOTATION])
        this.say('asks the platform for a release');
      const lost = [ROLLOUTS, LANES, PIECES].includes(plural) && missingPiece(this.simulation);
      if (lost) this.fail('G7', lost);
      if (!judged) return answer;
      if (plural === APPS) this.judge(request, { view, before, after, wasSound });
      if (plural === LANES && !lane) whole.lanes.regrouping.noteWrite(before, after);
      if (plural === stored.plural && name === stored.name && after?.status) {
        if (before?.status?.lanes || after.status.lanes)
          this.judgeStatusWithLanes(view, before?.status, after.status, heard);
        else this.judgeStatus(view, before?.status, after.status);
      }
      const missing =
        [ROLLOUTS, LANES, SNAPSHOTS].includes(plural) && !this.setDeletion.deleted && missingSnapshot(this.simulation);
      if (missing) this.fail('G7', missing);
      return answer;
    };
  }

  private judge(request: Request, { view, before, after, wasSound }) {
    const { verb, name, body } = request;
    const target = view.targets?.find((one) => one.name === name);
    const sync = body.operation && after.operation.sync;
    const respecified = verb === 'patch' && specOf(before) !== specOf(after);
    const repinned = verb === 'patch' && `${pinsOf(before.spec)}` !== `${pinsOf(after.spec)}`;
    const terminates = body.status?.operationState?.phase === 'Terminating';
    if (verb !== 'patch') this.say(`${verb}s ${name}`);
    else if (respecified) this.say(`gives ${name} the spec "${specOf(after)}"`);
    else if (repinned) this.say(pinsOf(after.spec) ? `pins ${name} to ${short(pinsOf(after.spec))}` : `unpins ${name}`);
    else if (body.metadata?.annotations?.[REFRESH]) this.say(`refreshes ${name}`);
    else if (isDeletionMark(body)) this.say(`changes the deletion marks of ${name}`);
    else if (!sync && !terminates) this.say(`patches ${name}`);
    if (terminates) this.say(`terminates the sync of ${name}`);
    if (sync) this.say(`${sync.resources ? 'heals' : 'syncs'} ${name} at ${short(revisionsOf(sync))}`);

    const gated = ((respecified || repinned) && target?.step !== Infinity) || sync || verb === 'delete';
    if (isDeletionMark(body)) return;
    const own = this.catalog.viewFrom(view, this.catalog.stepOf(after ?? before, view));
    this.gates.judgePauseAndHold(name, view, gated || (terminates && !own.stop));
    if (view.set.metadata.deletionTimestamp) {
      if (verb === 'delete') return this.setDeletion.judgeDeletion(before);
      if (verb === 'create' || respecified || sync) this.fail('set deletion', `a deleted set deploys to ${name}`);
      return;
    }
    if (verb === 'delete') this.pipeline?.writes.judgeDeletion(before, view);
    if (verb === 'delete') return this.deletions.judge(before, { ...view, targets: view.allTargets });
    const automated = after.spec.syncPolicy?.automated;
    if (automated && automated.enabled !== false) this.fail('G1', `${name} is left with automated sync on`);
    // A release may or may not outlive its set, so from then on no write is judged by the release.
    if (this.setDeletion.deleted) return sync && this.judgeOperation(before, after, view);
    const writes = this.pipeline?.writes;
    if (verb === 'create') this.prerequisites.judgeCreation(target, own);
    if (verb === 'create') return writes ? writes.judgeCreation(after, view) : this.gates.judgeCreation(target, view);
    if (writes && (respecified || repinned)) writes.judgeSpec(after, view);
    else if (respecified) this.judgeSpec(after, target, view);
    else if (repinned) this.judgePins(before, after, target, view);
    if (terminates && !before.operation?.initiatedBy.automated) {
      this.fail('G6', `a person's sync of ${name} is terminated`);
    }
    if (sync) this.judgeOperation(before, after, own);
    if (!sync || this.simulation.whole.guarantees.violation) return;
    if (!sync.resources) this.simulation.lanes.regrouping.judgeSync(after, own);
    if (sync.resources) this.judgeHeal(name, sync);
    else if (writes) writes.judgeSync(after, view, wasSound);
    else this.judgeSync(after, target, view, wasSound);
  }

  private judgeSpec(application, target: Target | undefined, view: View) {
    const { name } = application.metadata;
    if (target?.step === Infinity && specOf(application) === target.spec) return;
    const purpose = this.gates.purposeOf(name, view);
    if (purpose === 'rollback') this.gates.judgeReturn(application, view);
    else if (specOf(application) !== target?.spec) this.fail('G2', `${name} gets a spec that the set doesn't ask for`);
    else if (!this.restores(target)) this.judgeTurn(target, view, purpose);
    this.noteDelivery(application, target, view, purpose);
  }

  /** Whoever presses Sync deploys the pins, so pins to anything but what has run there wait for the Application's turn. */
  private judgePins(before, application, target: Target | undefined, view: View) {
    const { name } = application.metadata;
    const pins = pinsOf(application.spec);
    if (!pins) return;
    const manifests = this.simulation.git.render(name, valuesOf(application.spec), pins);
    const purpose = this.gates.purposeOf(name, view);
    const givenWithRefresh = application.metadata.annotations[REFRESH] !== undefined;
    if (this.knowledge.since(view, name).some(({ applied }) => holds(applied, manifests))) {
      if (givenWithRefresh) this.noteDelivery(application, target, view, purpose);
      return;
    }
    const followSync = this.wasSyncedTo(application, pins, view);
    // The first pins of a spec that it got in its turn give it nothing new. Without them, its Sync button deploys the newest commit.
    const followSpec =
      this.deliveries.findLast((one) => one.name === name)?.attempt === view.attempt &&
      !pinsOf(before.spec) &&
      pins.every((pin) => view.release.sources.some(({ revision }) => revision === pin));
    if (purpose === 'turn' && !view.stop && !givenWithRefresh && (followSync || followSpec)) return;
    if (purpose === 'rollback') this.gates.judgeReturn(application, view, pins);
    else if (!target) this.fail('G2', `${name} is pinned though the set does not generate it`);
    else this.judgeTurn(target, view, purpose, pins, false);
    this.noteDelivery(application, target, view, purpose);
  }

  /** Pins that follow the release's own sync give the Application nothing new, even if that sync has failed. */
  wasSyncedTo(application, pins: string[] | undefined, view: View) {
    const { synced, attempt } = this.lastSync(application.metadata.name) ?? {};
    return attempt === view.attempt && synced === `${specOf(application)} ${pins?.join()}`;
  }

  /** The spec was the Application's before, and nothing else has been deployed there since. */
  restores({ name, spec }: Pick<Target, 'name' | 'spec'>) {
    const snapshots = this.knowledge.all(name);
    return snapshots
      .slice(0, -1)
      .some((snapshot) => snapshot.spec === spec && holds(snapshot.applied, snapshots.at(-1).applied));
  }

  private judgeTurn(
    target: Target,
    view: View,
    purpose: Delivery['purpose'],
    pins?: string[],
    deploys = pins !== undefined,
  ) {
    this.gates.judgeDelivery(target, view, purpose, pins);
    if (purpose !== 'turn') return;
    this.order.judgeTurn(target, view, pins, deploys);
    this.prerequisites.judgeTurn(target.name, deploys ? 'synced' : 'given a spec', view);
  }

  private judgeOperation(before, after, view: View) {
    const { git, setup, argo } = this.simulation;
    const { name, deletionTimestamp } = after.metadata;
    const { sync, retry } = after.operation;
    const pins = revisionsOf(sync);
    const pinned = pins.length === sourcesOf(after.spec).length && pins.every((pin) => git.tree(pin));
    if (!pinned || sourcesOf(sync).length !== pins.length || retry?.refresh) {
      return this.fail('G2', `the operation on ${name} doesn't pin each source`);
    }
    if (before.operation) this.fail('G3', `${name} gets an operation while it has one`);
    if (deletionTimestamp) this.fail('G3', `${name} gets an operation while it is being deleted`);
    // While the generator fails, a rollback goes by the Applications that exist.
    const blind = setup.gitGenerator && this.knowledge.cutOff && view.stop?.action === 'Rollback';
    if (view.targets && !blind && !view.targets.some((target) => target.name === name && target.step !== Infinity)) {
      this.fail('G1', `${name} is synced though no step selects it`);
    }
    if (view.closed.includes(name) && argo.isClosed(name)) this.fail('G1', `${name} is synced in a closed window`);
    const manifests = git.render(name, valuesOf(sync), pins);
    // While the generator fails, nothing says whether the template allows pruning.
    const shouldPrune =
      setup.prune &&
      view.targets &&
      !blind &&
      !sync.resources &&
      manifests?.workload &&
      !this.simulation.renderer.hasFailed;
    if (!sync.prune) return shouldPrune && this.fail('prune', `${name} is synced to ${short(pins)} without pruning`);
    if (!setup.prune) this.fail('G6', `${name} is pruned though the template doesn't allow it`);
    const present = Object.keys(this.deploymentOf(name).applied);
    const spared = (resource) => sync.resources?.every((one) => one.name !== resource);
    if (manifests && Object.keys(manifests).length === 0 && present.length > 0 && !present.some(spared)) {
      this.fail('G6', `every resource of ${name} is pruned`);
    }
  }

  private judgeHeal(name: string, sync) {
    const { git, setup } = this.simulation;
    const { applied } = this.deploymentOf(name);
    const manifests = git.render(name, valuesOf(sync), revisionsOf(sync)) ?? {};
    const changed = sync.resources.find((one) => one.name in manifests && manifests[one.name] !== applied[one.name]);
    if (!setup.selfHeal) this.fail('G3', `${name} is healed though selfHeal is off`);
    if (changed) this.fail('G1', `self-heal gives ${name} a ${changed.name} that no sync had given it`);
  }

  private judgeSync(application, target: Target | undefined, view: View, wasSound: boolean) {
    const { name } = application.metadata;
    const pins = revisionsOf(application.operation.sync);
    const synced = `${specOf(application)} ${pins.join()}`;
    const purpose = this.gates.purposeOf(name, view);
    if (purpose === 'rollback') this.gates.judgeReturn(application, view, pins);
    else if (specOf(application) !== target?.spec || valuesOf(application.operation.sync) !== target.values) {
      this.fail('G2', `${name} is synced with a spec that is not the set's`);
    } else {
      this.judgeGenerated(target, view, pins);
      this.judgeTurn(target, view, purpose, pins);
      this.judgeRepetition(application, target, view, synced);
      if (wasSound && !this.mayBeRetried(name, view)) this.judgeNeed(application, target);
    }
    if (target) this.order.judgeSlots(target, view, purpose);
    this.noteDelivery(application, target, view, purpose, synced);
    this.deploymentOf(name).updating = true;
  }

  private judgeGenerated({ name, spec, branches }: Target, { design }: View, pins: string[]) {
    const { git, setup } = this.simulation;
    if (!setup.gitGenerator || branches[0] !== 'main') return;
    const then = targetsOf(setup, design, git.tree(pins[0]).elements ?? []).find((one) => one.name === name);
    if (then && then.spec !== spec) this.fail('G2', `${name} is synced with a spec from another commit`);
  }

  private judgeRepetition({ metadata: { uid }, operation }, target: Target, view: View, synced: string) {
    const { knowledge, gates, requests } = this;
    const { name, values, branches } = target;
    const releases = knowledge.changes.filter(({ reading, targets }) => {
      const spec = targets.find((one) => one.name === name)?.spec;
      return `${spec} ${branches.map((branch) => knowledge.revisionIn(reading, branch)).join()}` === synced;
    });
    const earlier = this.deliveries.filter(
      (delivery) => delivery.uid === uid && delivery.synced === synced && delivery.purpose !== 'rollback',
    );
    const retries = requests.live.filter(({ action }) => RETRIES.includes(action) || action === 'Promote').length;
    const manualSync = this.manualSyncs.get(name);
    const overruling = requests.live.some(
      ({ action, version }) => action === 'Promote' && version > this.lastSync(name)?.version,
    );
    const overruled =
      overruling && manualSync?.version > this.lastSync(name).version && gates.purposeOf(name, view) === 'promotion';
    if (
      earlier.length >= Math.max(1, releases.length) + retries + this.simulation.rolloutDeletions ||
      (!overruled && earlier.some((delivery) => delivery.attempt === view.attempt))
    ) {
      this.fail('G3', `${name} is synced again in one release`);
    }

    const manifests = this.simulation.git.render(name, values, revisionsOf(operation.sync));
    const stillByHand =
      manualSync?.synced === synced &&
      manualSync.changes === knowledge.changes.length &&
      this.lastSync(name)?.version < manualSync.version;
    const unasked = gates.purposeOf(name, view) === 'turn' && this.lastSync(name)?.attempt === view.attempt;
    if (
      stillByHand &&
      manualSync.to !== synced &&
      (unasked || retries === 0) &&
      !holds(this.deploymentOf(name).applied, manifests)
    ) {
      this.fail('G6', `a person's sync of ${name} is undone`);
    }
  }

  /** The sync that a retry asks for on a failed Application may come in a later release, and after the Application has recovered. */
  mayBeRetried(name: string, view: View) {
    const since = this.lastSync(name)?.version ?? 0;
    const hasFailed =
      this.deploymentOf(name).troubled || this.knowledge.all(name).some((one) => one.troubled && one.version > since);
    return (hasFailed ? this.requests.live : view.actions).some(({ action }) => RETRIES.includes(action));
  }

  judgeNeed({ operation: { sync }, status }, { name, values }: Target) {
    const deployment = this.deploymentOf(name);
    const manifests = this.simulation.git.render(name, values, revisionsOf(sync));
    // Argo CD compares with the tip of a branch. Once that has moved on, nothing says whether the release changes anything.
    if (!manifests || deployment.inDoubt || revisionsOf(status.sync).join() !== revisionsOf(sync).join()) return;
    const resources = Object.keys({ ...manifests, ...(sync.prune && deployment.applied) });
    if (!resources.some((resource) => deployment.differs(resource, manifests))) {
      this.fail('G3', `${name} is synced though nothing has changed`);
    }
  }

  private judgeStatusWithLanes(view: View, before, after, heard) {
    const { regrouping } = this.simulation.lanes;
    if (!before?.release && (after.release || !after.lanes)) {
      this.say('turns lanes off');
      regrouping.judgeMerge(after);
    }
    if (after.release || !after.lanes) return this.judgeStatus(view, before, after);
    if (before?.release) this.say('turns lanes on');
    if (before?.release) regrouping.judgeSplit(view);
    this.gates.shownTargets = view.targets;
    if (!after.setDeleted && before !== after) judgeSummary(this.simulation, heard, after);
  }

  /** The status is never evidence of what is deployed, but its claims are judged like any other write. */
  judgeStatus(view: View, before, after) {
    const { release, phase, reason, message } = after;
    const renewed = before?.release?.id !== release?.id;
    if (renewed && release) {
      const revisions = short(release.sources.map(({ revision }) => revision));
      this.say(`begins release ${release.id} (${release.cause}) at ${revisions}`);
    }
    if (phase !== 'Progressing' && (renewed || before?.reason !== reason)) this.say(`says ${phase}: ${message}`);
    if (this.setDeletion.deleted) {
      this.gates.shownTargets = view.targets;
      return;
    }
    this.catalog.noteStatus(view, after);
    this.prerequisites.judgeStatus(view, after);
    this.suspicion.noteStatus(before, after);
    if (this.simulation.lane && renewed && release)
      judgeNewRelease(this.simulation, this.catalog.get(before?.release?.id), this.catalog.get(release.id));
    if (this.pipeline) {
      this.sayMoves(before, after);
      return this.pipeline.judgeStatus(view, before, after);
    }
    this.requests.judgeStatus(view, before, after);
    this.stops.judgeStatus(view, before, after);
    this.gates.judgeRelease(view, before, after);
    // An ApplicationSetRollout that is recreated repeats what its predecessor said.
    const completion = release?.completedAt && `${release.startedAt} ${release.completedAt}`;
    if (completion && completion !== this.lastCompletion) this.order.noteCompletion(view, release);
    this.lastCompletion = completion;
  }

  noteDelivery(
    { metadata: { uid, name } },
    target: Pick<Target, 'step'> | undefined,
    { attempt, release }: View,
    purpose,
    synced?: string,
  ) {
    const version = this.simulation.api.version - 1;
    const followsFailure = this.deploymentOf(name).updating && this.knowledge.all(name).at(-2).failed;
    this.deliveries.push({
      uid,
      name,
      step: target?.step,
      version,
      release: release?.id,
      attempt,
      purpose,
      synced,
      followsFailure,
    });
  }

  private sayMoves(before, after) {
    for (const { step } of before?.release ? after.steps : []) {
      const [left, taken] = [before, after].map((status) => releaseOn(status, step)?.id);
      if (left !== taken) this.say(`puts step ${step} on release ${taken}`);
    }
  }

  private deploymentOf(name: string) {
    return this.simulation.argo.applications.get(name)?.deployment;
  }

  private say(text: string) {
    const { clock, lane } = this.simulation;
    clock.note(`  ${lane ? `lane ${lane}: ` : ''}controller ${text}`);
  }
}

function isDeletionMark({ metadata = {}, ...rest }) {
  const { resourceVersion: _guard, annotations = {}, ...others } = metadata;
  const fields = Object.keys({ ...rest, ...others, ...annotations });
  return fields.length > 0 && fields.every((field) => DELETION_MARKS.includes(field));
}

function changeOf({ verb, plural, name }: Request, before = {}, after = {}) {
  return `${verb} ${plural}/${name} ${JSON.stringify(mergePatch(before, after))}`;
}
