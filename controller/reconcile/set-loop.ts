import { RESOURCES_FINALIZER } from '../api/application.ts';
import { APPLICATION_SETS, SET_REFRESH_ANNOTATION, type ApplicationSet } from '../api/applicationset.ts';
import { AWAITED_ANNOTATION, type ApplicationSetRollout, type RolloutSpec } from '../api/rollout.ts';
import { digest } from '../applications/digest.ts';
import type { Write } from '../applications/writes.ts';
import { usesGenerator } from '../generators/generate.ts';
import type { KubeApi } from '../kube/api.ts';
import { untaken } from '../rollout/orders.ts';
import { finishes, type Plan } from '../rollout/planner.ts';
import { askForRelease, cycleThrough, unfinishedAmong, waitsForAnotherSet } from './dependencies.ts';
import { Errands } from './errands.ts';
import { obstacleTo, obstructed, weigh, type Obstacle } from './findings.ts';
import { Focus } from './focus.ts';
import { Generating, type Generated } from './generating.ts';
import type { Outcome } from './outcome.ts';
import { policyOf, type Policy } from './policy.ts';
import { NO_STATE, Publisher } from './publisher.ts';
import { Reminders } from './reminders.ts';
import { removeAll, removeDropped, waitsFor } from './removal.ts';
import { restrained, unheld } from './restraint.ts';
import { Rolling, type Planned } from './rolling.ts';
import { Roster, type Roll } from './roster.ts';
import { deletionThresholdOf, termsOf, type Terms } from './terms.ts';
import { generatorSourcesOf } from './tips.ts';
import type { World } from './world.ts';
import { Writer } from './writer.ts';

const LOGGED_MEMBERS = 500;
/** A cycle may end by a change to another set, which wakes only that one. */
const CYCLE_MS = 10_000;

/** The passes over one set: gather, plan, act, publish. All that it holds can be rebuilt from the cluster. */
export class SetLoop {
  private readonly api: KubeApi;
  private readonly generating: Generating;
  private readonly rolling: Rolling;
  private readonly writer: Writer;
  private readonly publisher: Publisher;
  private readonly errands: Errands;
  private readonly reminders = new Reminders();
  private terms?: Terms & { generation: number | undefined; under: Policy['spec'] };
  private roster?: Roster;
  private readonly logged = new Map<number, string>();
  private previews = new Set<string>();
  private obstacle?: string;
  /** How many Applications the last pass went through. */
  size = 0;
  focus?: Focus;

  constructor(
    private readonly world: World,
    private readonly key: string,
    readonly uid: string | undefined,
  ) {
    this.api = world.apiFor(key);
    this.generating = new Generating(world);
    this.rolling = new Rolling(world);
    this.errands = new Errands(world);
    this.writer = new Writer(world, this.api);
    this.publisher = new Publisher(world, this.api);
  }

  /** Someone has asked for the set to be generated afresh. */
  refresh(): void {
    this.generating.request();
    this.rolling.lookAgain();
  }

  /** Resolves to the time at which the next pass is due, should nothing change until then. */
  async pass(set: ApplicationSet): Promise<number> {
    const policy = policyOf(set, this.world);
    const terms = this.termsOf(set, policy);
    this.publisher.load(set);
    if (set.metadata.deletionTimestamp) return this.windUp(set, terms);
    const obstacle = obstacleTo(set, terms, this.world);
    if (obstacle) return this.standBy(set, terms, obstacle);
    this.obstacle = undefined;

    await this.prepare(set, terms);
    const rolls = terms.steps.length > 0;
    const rollout = rolls ? this.world.rollouts.get(set.metadata.namespace ?? '', set.metadata.name) : undefined;
    const { spec = {} } = rollout ?? {};
    const planned = await this.planned(set, terms, policy, rollout);
    const { plan, roll } = planned;
    this.focus = new Focus(plan);
    const removal = this.removalOf(set, terms, roll, spec);
    const warnings = [...(this.roster?.warnings ?? []), ...removal.warnings];
    const outcome = (): Outcome => ({
      ...weigh({ ...planned, terms, warnings, refusal: this.writer.refusal }),
      policy,
      followed: rollout?.metadata.generation ?? 1,
      heldDeletion: removal.held,
      children: () => this.world.applications.childrenOf(set),
    });
    if (plan || !rolls) await this.publisher.commit(set, terms.owner, outcome(), plan?.state ?? NO_STATE);

    this.errands.run(set, policy?.namespace ?? '', plan?.errands ?? []);
    const upkeep = inOrder(removal.writes, roll.writes);
    const allowed = rolls ? restrained(upkeep, { spec, policy, plan, roll }, this.world.installation()) : upkeep;
    const retryAt = await this.write(set, terms, [...allowed, ...(plan?.writes ?? [])], spec, plan);
    const publishAt = await this.publisher.publish(set, terms.owner, outcome());
    this.size = roll.members.length;
    return Math.min(planned.wakeAt, this.generating.dueAt, retryAt, publishAt);
  }

  private async write(
    set: ApplicationSet,
    { steps }: Terms,
    writes: Write[],
    spec: RolloutSpec = {},
    plan?: Plan,
  ): Promise<number> {
    const { applications } = this.world;
    const children = steps.length > 0 ? unheld(applications.childrenOf(set), spec, this.world.installation()) : [];
    const reminders = this.reminders.writes(children, plan?.blockers ?? [], this.world.now());
    const retryAt = await this.writer.make(set, [...writes, ...reminders]);
    return Math.min(retryAt, this.reminders.dueAt);
  }

  private termsOf(set: ApplicationSet, policy: Policy | undefined): Terms {
    const { generation } = set.metadata;
    if (!this.terms || this.terms.generation !== generation || this.terms.under !== policy?.spec) {
      this.terms = { ...termsOf(set, this.world.settings, policy?.spec), generation, under: policy?.spec };
      this.rolling.lookAgain();
    }
    return this.terms;
  }

  /** The refresh annotation goes before the generators run, so that a request made meanwhile is not lost. */
  private async prepare(set: ApplicationSet, terms: Terms): Promise<void> {
    const { annotations = {}, finalizers = [], resourceVersion } = set.metadata;
    if (this.world.settings.onlyManaged) return;
    if (terms.reverseDeletion && !finalizers.includes(RESOURCES_FINALIZER)) {
      await this.patchSet(set, { resourceVersion, finalizers: [...finalizers, RESOURCES_FINALIZER] });
    }
    if (SET_REFRESH_ANNOTATION in annotations) {
      this.refresh();
      await this.patchSet(set, { annotations: { [SET_REFRESH_ANNOTATION]: null } });
    }
  }

  /** Git generators stay at the commits of a release that must finish first, but the next release never starts there. */
  private async planned(
    set: ApplicationSet,
    terms: Terms,
    policy: Policy | undefined,
    rollout: ApplicationSetRollout | undefined,
  ): Promise<Planned> {
    const state = this.publisher.load(set);
    const { release } = state;
    const promoting = release && untaken(rollout?.spec ?? {}, release).some(({ action }) => action === 'Promote');
    const finishing = finishes({ policy: terms.policy, state, halt: this.publisher.halt }) && !promoting;
    const frozen = finishing ? release?.generatorSources : undefined;
    this.generating.freezeAt(frozen);
    const planned = await this.gather(set, terms, policy, rollout);
    if (!frozen?.length || !planned.plan || planned.plan.state.release?.id === release?.id) return planned;
    this.generating.freezeAt(undefined);
    this.rolling.lookAgain();
    return this.gather(set, terms, policy, rollout);
  }

  private async gather(
    set: ApplicationSet,
    terms: Terms,
    policy: Policy | undefined,
    rollout: ApplicationSetRollout | undefined,
  ): Promise<Planned> {
    const { namespace = '' } = set.metadata;
    const { spec = {} } = rollout ?? {};
    const standing = { policy: terms.policy, state: this.publisher.load(set), halt: this.publisher.halt };
    const { release } = standing.state;
    const roll = await this.rollOf(set, terms, await this.generating.current(set));
    if (terms.steps.length === 0) return { roll, wakeAt: Infinity };

    const { dependsOn = [] } = terms.policy ?? {};
    const cycle = dependsOn.length > 0 ? cycleThrough(set, this.world) : undefined;
    const problem = cycle
      ? `spec.dependsOn makes a cycle, so the rollout holds: ${cycle.join(' -> ')}. Take one of these out of its RolloutPolicy.`
      : policy?.problem;
    if (problem !== undefined) {
      const held = { phase: 'Halted', reason: 'InvalidPolicy', message: problem } as const;
      return { roll, held, wakeAt: cycle ? this.world.now() + CYCLE_MS : Infinity };
    }
    const unfinished = unfinishedAmong(dependsOn, namespace, release, this.world);
    this.errands.collect();
    const planned = await this.rolling.plan({
      ...standing,
      set,
      roll,
      spec,
      steps: terms.steps,
      findings: this.errands.findings,
      dependency: unfinished?.why,
      awaitedSince: awaitedSince(rollout, this.world.now()),
      unconfirmed: this.writer.unconfirmed(namespace),
      atTips: async () => {
        const generated = await this.generating.atTips(set);
        return { pins: generated.pins, call: () => this.rollOf(set, terms, generated) };
      },
    });
    const awaited = waitsForAnotherSet(planned.plan) ? unfinished?.behind : undefined;
    if (awaited && release) await askForRelease(awaited, release, this.api, this.world);
    return planned;
  }

  private async rollOf(set: ApplicationSet, terms: Terms, generated: Generated): Promise<Roll> {
    const roster = await this.rosterOf(set, terms, generated);
    return { ...(await roster.call()), generatorSources: generatorSourcesOf(generated.pins) };
  }

  private async rosterOf(set: ApplicationSet, terms: Terms, { generation }: Generated): Promise<Roster> {
    const { roster } = this;
    const { prune } = this.world.installation();
    if (roster?.generation === generation && roster.terms === terms && roster.prune === prune) return roster;
    this.roster = await Roster.of(set, terms, generation, this.world);
    const owned = new Set(this.world.applications.childrenOf(set).map(({ name }) => name));
    this.previews = new Set([...this.previews].filter((name) => owned.has(name)));
    for (const { application, preview } of generation.applications)
      if (preview) this.previews.add(application.metadata.name);
    if (terms.steps.length > 0 && generation.errors.length === 0) this.logMembership(this.roster);
    return this.roster;
  }

  private logMembership(roster: Roster): void {
    for (const [step, names] of roster.membership()) {
      if (this.logged.get(step) === digest(names)) continue;
      this.logged.set(step, digest(names));
      const fields = {
        applicationset: this.key,
        step,
        count: names.length,
        applications: names.slice(0, LOGGED_MEMBERS),
      };
      this.world.log.info('Step members', fields);
    }
  }

  private removalOf(
    set: ApplicationSet,
    terms: Terms,
    { members, dropped }: Roll,
    orders: RolloutSpec,
  ): ReturnType<typeof removeDropped> {
    if (dropped.length === 0) return { writes: [], warnings: [] };
    const { spec } = set;
    const allPreviews =
      spec.generators.length > 0 &&
      spec.generators.every((one) => usesGenerator({ ...set, spec: { ...spec, generators: [one] } }, 'pullRequest'));
    return removeDropped(
      { set, terms, installation: this.world.installation() },
      {
        dropped,
        owned: dropped.length + members.filter(({ live }) => live).length,
        threshold: Number(deletionThresholdOf(set, this.world.settings)),
        orders,
        isPreview: (name) => allPreviews || this.previews.has(name),
      },
    );
  }

  private async standBy(set: ApplicationSet, terms: Terms, obstacle: Obstacle): Promise<number> {
    if (obstacle.message !== this.obstacle) {
      this.world.log.warn(obstacle.message, { applicationset: this.key, reason: obstacle.reason });
    }
    this.obstacle = obstacle.message;
    await this.world.applications.load(set, new Set());
    return Math.min(obstacle.until, await this.report(set, terms, obstructed(obstacle, terms)));
  }

  private async windUp(set: ApplicationSet, terms: Terms): Promise<number> {
    const { applications, settings } = this.world;
    if (settings.onlyManaged) return Infinity;
    await applications.load(set, new Set());
    const children = applications.childrenOf(set);
    const { writes, awaited } = removeAll({ set, terms, installation: this.world.installation() }, children);
    const retryAt = await this.write(set, terms, writes);
    if (awaited.length > 0) {
      const message = this.writer.refusal?.message ?? waitsFor(awaited);
      return Math.min(
        retryAt,
        await this.report(set, terms, { verdict: { phase: 'Progressing', reason: 'Deleting', message } }),
      );
    }
    const { finalizers = [], resourceVersion } = set.metadata;
    if (writes.length === 0 && finalizers.includes(RESOURCES_FINALIZER)) {
      await this.patchSet(set, {
        resourceVersion,
        finalizers: finalizers.filter((name) => name !== RESOURCES_FINALIZER),
      });
    }
    return retryAt;
  }

  private report(set: ApplicationSet, terms: Terms, findings: Partial<Outcome>): Promise<number> {
    const children = (): ReturnType<Outcome['children']> => this.world.applications.childrenOf(set);
    return this.publisher.publish(set, terms.owner, {
      warnings: [],
      unselected: [],
      size: this.size,
      children,
      ...findings,
    });
  }

  private async patchSet(set: ApplicationSet, metadata: object): Promise<void> {
    const { namespace, name } = set.metadata;
    this.world.sets.accept(await this.api.patch({ resource: APPLICATION_SETS, namespace, name }, { metadata }));
  }
}

/** Nothing is created until the deletion guard's verdict is on record. */
function inOrder(removals: Write[], updates: Write[]): Write[] {
  const marking = removals.some(({ kind }) => kind === 'mark');
  return [...removals, ...updates.filter(({ kind }) => !marking || kind !== 'create')];
}

/** A time that lies ahead would start one release after another. */
function awaitedSince(rollout: ApplicationSetRollout | undefined, now: number): number | undefined {
  const since = Date.parse(rollout?.metadata.annotations?.[AWAITED_ANNOTATION] ?? '');
  return since <= now ? since : undefined;
}
