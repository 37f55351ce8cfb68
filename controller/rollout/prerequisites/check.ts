/** Whether an Application must wait for those that it requires, and for those that they require. */
import type { Prerequisite } from '../../api/policy.ts';
import type { ApplicationReason, Release } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { problemOf } from '../../argocd/application/problem.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import type { App, PrerequisiteFailure } from '../application/app.ts';
import { hasOnlyLeftovers, isFresh } from '../application/comparison.ts';
import { stateOf } from '../application/deployed.ts';
import type { PlanBuilder } from '../application/plan-builder.ts';
import type { ActiveRelease, Revisions } from '../release/release.ts';
import { inStep, type Member, type Members } from '../topology/member.ts';
import { clusterOf, describeMissing, rulesFor, scopeOf, type Located } from '../topology/prerequisites.ts';
import { lackedChange, type Lack } from './changes.ts';
import { awaitedByNewerRelease } from './circles.ts';
import type { Neighbour, Neighbours } from './neighbours.ts';

export const LONGEST_CHAIN = 100;
/** Nobody may refresh an Application after a sync by hand. If no resource differs so long after, its health counts without that. */
const SETTLED_MS = 10_000;

const FAILURES: Partial<Record<ApplicationReason, string>> = {
  SyncFailed: 'has failed to sync',
  ComparisonFailed: "Argo CD can't compare",
  Degraded: 'is Degraded',
  OutOfSync: 'stays OutOfSync after its sync',
  RestartFailed: "can't restart its workloads",
  Overdue: 'has missed its deadline',
};

/** With these reasons, an Application won't get the change that it lacks until a person acts. */
const DEAD_ENDS: Partial<Record<ApplicationReason, string>> = {
  RolledBack: 'was rolled back',
  Stopped: 'is in a release that has stopped',
  Tolerated: 'was left behind',
  SyncedByHand: 'was synced by hand',
  WouldPruneAll: 'would lose every resource',
  InvalidApplication: 'is invalid',
  SourceUnresolved: "has a source that can't be pinned",
};

/** Why it has yet to take the change, or the fix for its failure, where a person may have to act. */
const DELAYS: Partial<Record<ApplicationReason, string>> = {
  Held: 'is held',
  Skipped: 'is skipped',
  Paused: 'is paused',
  Approval: 'waits for an approval',
  ManualSync: 'waits to be synced by hand',
  SyncWindow: 'waits for a sync window',
};

/** With these reasons, an Application has the release already, or gets it only after those whose turn it is. */
const IDLE: (ApplicationReason | undefined)[] = ['Passed', 'Soaking', 'Promoted', 'EarlierStep', 'EarlierWave'];

export interface PrerequisiteInput {
  rules: Prerequisite[];
  neighbours: Neighbours;
  /** The newest revisions, and when they were resolved. */
  heads?: { revisions: Revisions; at: number };
}

/** The Applications of the lane that is being planned. Its stored state may not know of them yet. */
export interface OwnMembers {
  generated: Members;
  /** In a pipeline, a stage has only the Applications that its release has. */
  inReleases: Members;
  /** Which stages can't take a newer commit while one stage waits: none, that stage and the later ones, or all. */
  heldUp: 'none' | 'fromThatStage' | 'all';
}

export interface Blocker extends Lack {
  /** It follows the words "NAME requires", and names the chain. */
  why: string;
  /** Absent if waiting will do. */
  failure?: PrerequisiteFailure;
  /** The Application at the end of the chain, unless the rule finds none there. */
  cause?: string;
  /** The rule at the end of the chain finds no Application. */
  isMissing?: true;
  /** The nearest Application in the chain that is not ready itself. It is usually the last to get ready. */
  nearest?: string;
}

/** Finds what is wrong with one required Application, whatever it requires itself. `group` are all that the same rule finds. */
type Judge = (required: Neighbour, group: Neighbour[]) => Blocker | undefined;

/** It lasts for one plan, in which it judges each group of required Applications once. */
export class PrerequisiteCheck {
  /** A newer commit may change whether some Application has to wait, so the repository must be polled. */
  wantsHeads = false;
  /** The `nearest` of each Application whose turn has come and that must wait. */
  readonly waitedFor = new Set<string>();
  /** The words of each blocker that was found. */
  readonly causes = new Set<string>();
  private readonly awaited: ReadonlyMap<string, number>;
  private readonly searches = new Map<string, Search>();

  constructor(
    private readonly input: PrerequisiteInput,
    private readonly clusters: Clusters,
    private readonly builder: PlanBuilder,
    ledger: Ledger,
    private readonly own: OwnMembers,
  ) {
    this.awaited = ledger.counted(awaitedChangesOf);
  }

  get rules(): Prerequisite[] {
    return this.input.rules;
  }

  /** This is asked of Applications whose turn has yet to come too, so it renders nothing unless one that they require is stuck. */
  failureFor(app: App, release: ActiveRelease): Blocker | undefined {
    const found = this.search(`failed ${release.key} ${app.step}`, app, release.stored, (required, group) => {
      const { live, rollout } = required;
      const leftOut = this.leftOut(required, group, app.step, release.stored);
      if (leftOut) return leftOut;
      const failure = FAILURES[problemOf(live)?.reason ?? 'Passed'] ?? storedFailureOf(rollout?.reason);
      if (failure !== undefined) return { why: withDelay(failure, required), failure: 'needsFix' };
      // What stops the dependant's own step is no failure of a prerequisite. It may well be the dependant's own failure.
      const isStoppedWithUs =
        rollout?.reason === 'Stopped' && this.own.inReleases.get(required.name)?.step === app.step;
      const deadEnd = isStoppedWithUs ? undefined : DEAD_ENDS[rollout?.reason ?? 'Passed'];
      if (deadEnd === undefined) return this.circleThrough(required, release, app.step);
      const lack = this.certainLackOf(required, release.stored);
      return lack && { ...lack, why: `${deadEnd}, and ${lack.why}`, failure: 'needsFix' };
    });
    return found?.failure ? found : undefined;
  }

  /** `peers` are the Applications that are on the same release, whose own plan says best how far they are. */
  waitFor(app: App, release: ActiveRelease, peers: ReadonlyMap<string, App>): Blocker | undefined {
    const found = this.search(`waiting ${release.key}`, app, release.stored, (required) => {
      const peer = peers.get(required.name);
      // The release does not compare a held or skipped Application, which so would never pass.
      if (!peer || peer.exemption || !required.live) return this.lackOf(required, release.stored);
      return (
        this.unhealthy(required) ?? (peer.progress === 'passed' ? undefined : { why: 'has yet to pass the release' })
      );
    });
    if (found?.nearest !== undefined) this.waitedFor.add(found.nearest);
    return found;
  }

  /** The names of all that the Application requires, directly or not. */
  allRequiredBy(app: App): Set<string> {
    return new Set(this.chainOf(this.neighbourFor(app)).map(({ name }) => name));
  }

  private chainOf(application: Neighbour): Neighbour[] {
    const names = new Set<string>();
    const groups = new Set<Neighbour[]>();
    const queue = [application];
    for (const one of queue) {
      for (const rule of rulesFor(one.labels, one.rules)) {
        const group = requiredOf(rule, one, this.input.neighbours);
        if (groups.has(group)) continue;
        groups.add(group);
        for (const required of group.filter(({ name }) => !names.has(name))) {
          names.add(required.name);
          queue.push(required);
        }
      }
    }
    return queue.slice(1);
  }

  /** As a failure, this lets the newer commit take over, which ends the circle. */
  private circleThrough(
    required: Neighbour,
    { stored, key, complete }: ActiveRelease,
    step: number,
  ): Blocker | undefined {
    const { inReleases, heldUp } = this.own;
    if (heldUp === 'none' || complete) return undefined;
    // A stage that has yet to begin is offered each newer release.
    if (heldUp === 'fromThatStage' && !inStep(inReleases, step).some(wasGivenRelease, key)) return undefined;
    const ours = awaitedByNewerRelease(required, {
      release: stored,
      requiredBy: (one) => this.chainOf(one),
      isOurs: ({ name }) => inReleases.has(name),
      staysBehind: (one, theirs) => {
        const isHeldUp = heldUp === 'all' || (inReleases.get(one.name)?.step ?? 0) >= step;
        const isIdle = IDLE.includes(one.rollout?.reason) && !this.unhealthy(one);
        return isHeldUp && isIdle ? this.certainLackOf(one, theirs) : undefined;
      },
    });
    const lack = ours && this.certainLackOf(required, stored);
    if (!ours || !lack) return undefined;
    const change = [lack.change ?? [], ours.lack.change ?? []].flat().join() || undefined;
    return {
      why: `is in a newer release that waits for ${ours.name} to take it too`,
      failure: 'needsNewerRelease',
      change,
    };
  }

  /** No release that the dependant can wait for has the required Application. */
  private leftOut(required: Neighbour, group: Neighbour[], step: number, release: Release): Blocker | undefined {
    const { name, joinsLater } = required;
    const { generated, inReleases } = this.own;
    if (inReleases.has(name)) return undefined;
    if (joinsLater || generated.get(name)?.step === step) {
      // An Application that was dropped and came back before its deletion may be ready as it is. That is no failure.
      const lack = this.certainLackOf(required, release);
      return lack && { ...lack, why: 'joins its step only with a newer release', failure: 'needsNewerRelease' };
    }
    // Nothing says any more which spec it was to get. If another satisfies the rule, it is free to be deleted, and need get none.
    const areDropped = group.every((one) => one.isDropped && !inReleases.has(one.name));
    const { deletedSet } = required.live ?? {};
    const why = deletedSet === undefined ? 'was dropped from its set' : `belongs to the deleted set ${deletedSet}`;
    return areDropped ? { why, failure: 'needsFix' } : undefined;
  }

  private search(kind: string, app: App, release: Release, judge: Judge): Blocker | undefined {
    const search = this.searches.get(kind) ?? new Search(this.input.neighbours, judge);
    this.searches.set(kind, search);
    const found = search.from(this.neighbourFor(app));
    if (found) this.causes.add(found.why);
    // Under `Finish`, a commit that waits for the release to end may have a git generator add the Application that is missing.
    const mayBeAdded = found?.isMissing && this.own.heldUp === 'all' && Boolean(release.generatorSources?.length);
    if (found?.dependsOnHeads || mayBeAdded) this.relyOnHeads();
    return found;
  }

  private readonly relyOnHeads = (): void => {
    this.wantsHeads = true;
  };

  private neighbourFor({ name, member: { target, live } }: App): Neighbour {
    const { metadata, spec } = target ?? live ?? {};
    if (rulesFor(metadata?.labels ?? {}, this.input.rules).length > 0) this.builder.dontReuse();
    return {
      name,
      labels: metadata?.labels ?? {},
      cluster: clusterOf(spec?.destination, this.clusters),
      rules: this.input.rules,
    };
  }

  /** A doubt is enough to wait, but not to fail: `maxFailures` may let the rollout go on past a failure. */
  private certainLackOf(required: Neighbour, release: Release): Lack | undefined {
    const lack = this.lackOf(required, release);
    return lack?.doubt ? undefined : lack;
  }

  private lackOf(required: Neighbour, release: Release): Lack | undefined {
    const { live, rollout } = required;
    if (!live) return { why: 'does not exist yet' };
    if (required.awaitsSpec) return { why: 'is in no step, and has yet to get its new spec', doubt: 'lasting' };
    const { revisions, at = -Infinity } = this.input.heads ?? {};
    const heads = at >= Date.parse(release.resolvedAt ?? release.startedAt) ? revisions : undefined;
    const { awaited, builder, relyOnHeads } = this;
    const lack =
      this.unhealthy(required) ?? lackedChange(live, rollout, { release, heads, relyOnHeads, awaited, builder });
    return lack && { ...lack, why: withDelay(lack.why, required) };
  }

  private unhealthy({ live, rollout }: Neighbour): Lack | undefined {
    const why = live && whyNotHealthy(live);
    if (!live || why !== undefined) return { why: why ?? 'does not exist yet' };
    // The stored state may be from before the last sync, and would then vouch for the health from before it.
    const hasReadSync = rollout?.state?.seen.operation === live.operation?.mark;
    if (isFresh({ live, state: stateOf(live, hasReadSync ? rollout?.state : undefined) })) return undefined;
    if (!this.builder.hasWaited(live.operation?.at, SETTLED_MS)) return { why: 'is syncing' };
    const isApplied = live.comparison.status === 'Synced' || hasOnlyLeftovers(live);
    return isApplied ? undefined : { why: 'has not been refreshed since its sync' };
  }
}

const wasGivenRelease = ({ live }: Member, key: string): boolean => live?.record.given === key;

function withDelay(why: string, { rollout }: Neighbour): string {
  const delay = DELAYS[rollout?.reason ?? 'Passed'];
  return delay === undefined ? why : `${why}, and ${delay}`;
}

function awaitedChangesOf({ awaitedChange }: AppState): string[] {
  return awaitedChange?.split(',') ?? [];
}

/** The failures that the Application's own status does not show. */
function storedFailureOf(reason: ApplicationReason | undefined): string | undefined {
  return reason === 'OutOfSync' || reason === 'RestartFailed' || reason === 'Overdue' ? FAILURES[reason] : undefined;
}

function whyNotHealthy({ deleting, operation, comparison, health }: Observed): string | undefined {
  if (deleting) return 'is being deleted';
  if (operation?.running) return 'is syncing';
  if (comparison.status === '' || health === '') return 'Argo CD has yet to compare';
  return health === 'Healthy' ? undefined : `is ${health}`;
}

const NONE: Neighbour[] = [];

function requiredOf(rule: Prerequisite, application: Located, neighbours: Neighbours): Neighbour[] {
  const scope = scopeOf(rule, application);
  return scope === undefined ? NONE : neighbours.requiredBy(rule, scope);
}

/** Follows the rules from Application to Application. The blocker that it names is a failure if there is one, and is at the chain's end. */
class Search {
  private readonly groups = new WeakMap<Neighbour[], Blocker | undefined>();
  private readonly path = new Set<Neighbour[]>();

  constructor(
    private readonly neighbours: Neighbours,
    private readonly judge: Judge,
  ) {}

  from(application: Neighbour): Blocker | undefined {
    const blockers = rulesFor(application.labels, application.rules).map((rule): Blocker | undefined => {
      const group = requiredOf(rule, application, this.neighbours);
      return group.length > 0 ? this.inGroup(group) : { why: describeMissing(rule, application), isMissing: true };
    });
    return gravest(blockers);
  }

  private inGroup(group: Neighbour[]): Blocker | undefined {
    const { groups, path } = this;
    const name = group[0]?.name ?? '';
    if (path.has(group)) return { why: `${name} again: the prerequisites make a cycle`, failure: 'needsFix' };
    if (path.size >= LONGEST_CHAIN)
      return { why: `${name}: a chain may be ${LONGEST_CHAIN} long`, failure: 'needsFix' };
    if (groups.has(group)) return groups.get(group);
    path.add(group);
    const found = gravest(group.map((required) => this.through(required, group)));
    path.delete(group);
    groups.set(group, found);
    return found;
  }

  private through(required: Neighbour, group: Neighbour[]): Blocker | undefined {
    const further = this.from(required);
    const own = further?.failure ? undefined : this.judge(required, group);
    const nearest = own ? required.name : further?.nearest;
    if (further && gravest([further, own]) === further)
      return { ...further, nearest, why: `${required.name}, which requires ${further.why}` };
    return own && { ...own, nearest, cause: required.name, why: `${required.name}, which ${own.why}` };
  }
}

function gravest(blockers: (Blocker | undefined)[]): Blocker | undefined {
  return (
    blockers.find((one) => one?.failure) ??
    blockers.find((one) => one && one.doubt !== 'brief') ??
    blockers.find(Boolean)
  );
}
