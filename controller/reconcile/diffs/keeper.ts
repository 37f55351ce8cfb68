/** Keeps one set's RolloutDiffs in step with its release. It works between reconciles, and no reconcile waits for it. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApplicationSet } from '../../api/applicationset.ts';
import { DIFFS } from '../../api/diff.ts';
import type { ApplicationSetRollout, Warning } from '../../api/rollout.ts';
import { hasStatus, WriteRefusedError } from '../../kube/api.ts';
import { delayAfter, type Backoff } from '../../lib/backoff.ts';
import { inSlices } from '../../lib/sorted-queries.ts';
import { runInSlices } from '../../lib/time-slices.ts';
import type { Plan } from '../../rollout/plan.ts';
import type { SetConfig } from '../../rollout/topology/set-config.ts';
import { whyNotStored } from '../world/storage-errors.ts';
import { parseKey, rolloutRefIn, type World } from '../world/world.ts';
import type { ReleaseFacts } from './release-changes.ts';
import { renderStep, type RenderedStep } from './render-step.ts';
import { DiffStore } from './store.ts';
import { isOfRelease, standingOf, subjectOf, type Subject } from './subject.ts';
import { holds, isKept, wantedBy, type Wanted } from './wanted.ts';

/** A round waits this long, so that one serves several plans. */
const REST_MS = 100;
const RENDERING_BACKOFF: Backoff = { firstMs: 5_000, maxMs: 600_000 };
const API_BACKOFF: Backoff = { firstMs: 1_000, maxMs: 60_000 };
/** Nothing watches RolloutDiffs. While a step has yet to take the release, they are listed this often. */
const RELIST_MS = 300_000;
/** An error that may pass by itself is reported once it has come this often in a row. */
const PATIENCE = 3;

/** A set renders one step at a time. */
interface Job {
  subject: Subject;
  cancel: AbortController;
  result?: RenderedStep;
}

function sliced<T>(work: () => T): Promise<T> {
  return runInSlices(inSlices(work));
}

export class DiffKeeper {
  /** For the status. */
  warnings: Warning[];
  private wanted?: Wanted;
  private store?: DiffStore;
  private listedAt = -Infinity;
  private job?: Job;
  /** By step, for the current release: how often in a row its rendering was incomplete, and when to try again. */
  private readonly retries = new Map<number, { failures: number; at: number }>();
  /** The rounds in a row that the API server has failed. */
  private failures = { count: 0, retryAt: -Infinity };
  /** The set has a policy or has had one. Any other set costs no request. */
  private mayHaveDiffs: boolean;
  private isWorking = false;
  /** A plan or a rendering has come since the last round began. */
  private hasNews = false;
  private nextAt = Infinity;

  constructor(
    private readonly world: World,
    private readonly key: string,
  ) {
    const { namespace, name } = parseKey(key);
    const { policy, warnings = [] } = world.rollouts.get(namespace, name)?.status ?? {};
    // The last controller's warning stands until a round has shown otherwise, so that a restart changes no status.
    this.warnings = warnings.filter(({ reason }) => reason === 'DiffNotStored');
    // The status still names a policy that was removed while no controller ran.
    this.mayHaveDiffs = policy !== undefined || this.warnings.length > 0;
  }

  /** When `follow` must be called again. While work is under way, its end wakes the set instead. */
  get dueAt(): number {
    return !this.isWorking && this.nextAt > this.world.now() ? this.nextAt : Infinity;
  }

  /** Lists the diffs again, and ends any backoff. */
  refresh(): void {
    [this.listedAt, this.failures.retryAt] = [-Infinity, -Infinity];
    this.retries.clear();
  }

  /** Takes note of a plan whose release is stored, and returns at once. */
  follow(set: ApplicationSet, config: SetConfig, plan: Plan): void {
    const { namespace = '', name } = set.metadata;
    const { findings } = plan;
    const { release } = plan.model.stored;
    const rollout = this.world.rollouts.get(namespace, name);
    this.mayHaveDiffs ||= config.policy !== undefined || release?.approvalFrom !== undefined;
    if (!this.world.diffs || !this.mayHaveDiffs || !release || !rollout?.metadata.uid) return;
    // Without these, it is not known which Applications the steps have.
    if (!findings.progress || findings.diff.errors.length > 0) return;

    this.storeUnder(rollout);
    const wanted = wantedBy(plan, namespace, config, this.wanted);
    for (const step of this.retries.keys()) {
      const [before, after] = [this.wanted, wanted].map((one) => one?.steps.get(step)?.release.startedAt);
      if (before !== after) this.retries.delete(step);
    }
    this.wanted = wanted;
    this.work();
  }

  /** For a set whose lanes store their own from now on. It returns at once. */
  deleteAll(rollout: ApplicationSetRollout): void {
    if (!this.world.diffs) return;
    this.storeUnder(rollout);
    this.wanted = { releases: [], steps: new Map(), history: [] };
    this.work();
  }

  private storeUnder({ metadata }: ApplicationSetRollout): void {
    const { uid = '' } = metadata;
    if (this.store?.rollout.uid === uid) return;
    this.store = new DiffStore(this.world.apiFor(`${this.key}/diff`), {
      ...rolloutRefIn(this.world, parseKey(this.key)),
      uid,
    });
    this.refresh();
  }

  private work(): void {
    this.hasNews = true;
    if (!this.isWorking) void this.makeRounds();
  }

  /** Every request is sent from here, one after another. Rendering goes on meanwhile, so it holds up no deletion. */
  private async makeRounds(): Promise<void> {
    this.isWorking = true;
    while (this.hasNews) {
      await sleep(REST_MS, undefined, { ref: false });
      this.hasNews = false;
      const { store, wanted } = this;
      this.nextAt = Infinity;
      if (!store || !wanted || this.isOver(store)) break;
      try {
        const { job } = this;
        if (job && !(await sliced(() => holds(job.subject, wanted)))) this.dropJob();
        this.nextAt = this.failures.retryAt;
        if (this.nextAt > this.world.now()) continue;
        this.nextAt = await this.round(store, wanted);
        // Until the job's diff is stored, it is not known that a write would succeed.
        if (this.job) continue;
        this.failures.count = 0;
        this.warn(undefined);
      } catch (error) {
        this.noteFailure(error, wanted);
      }
    }
    this.isWorking = false;
    if (this.nextAt < Infinity) this.world.wake(this.key, this.nextAt - this.world.now());
  }

  /** Resolves to the time at which the next round is due, if nothing changes until then. */
  private async round(store: DiffStore, wanted: Wanted): Promise<number> {
    const now = this.world.now();
    if (this.listedAt === -Infinity || (wanted.steps.size > 0 && now >= this.relistAt(wanted))) {
      await store.load();
      this.listedAt = now;
    }
    // An outdated diff goes before its successor is rendered, so that nobody approves by it meanwhile.
    for (const stored of store.all) if (!(await sliced(() => isKept(stored.spec, wanted)))) await store.delete(stored);
    if (this.job?.result) await this.finish(store, this.job.subject, this.job.result);

    const due = [...wanted.steps].flatMap(([step, facts]) => {
      const stored = store.all.find(({ spec }) => spec.step === step && isOfRelease(spec, facts.release));
      if (!stored) return { step, facts, at: now };
      const mayImprove = stored.spec.failedRenderings > 0 && standingOf(stored.spec, facts) === 'current';
      return mayImprove ? { step, facts, at: this.retries.get(step)?.at ?? now } : [];
    });
    const next = due.find(({ at }) => at <= now);
    if (next && !this.job) this.job = await this.start(store, wanted, next);
    if (this.job || wanted.steps.size === 0) return Infinity;
    return Math.min(this.relistAt(wanted), ...due.map(({ at }) => at));
  }

  private relistAt({ releases }: Wanted): number {
    return releases[0]?.release.completedAt ? Infinity : this.listedAt + RELIST_MS;
  }

  private async start(
    store: DiffStore,
    wanted: Wanted,
    { step, facts }: { step: number; facts: ReleaseFacts },
  ): Promise<Job> {
    const job: Job = { subject: await subjectOf(facts, step), cancel: new AbortController() };
    const { renderer } = this.world;
    const compare: typeof renderer.compare = (...request) =>
      this.isOver(store) ? Promise.reject(new Error('the rollout is over')) : renderer.compare(...request);
    void renderStep({ compare }, facts, step, { caller: `${this.key}/diff`, signal: job.cancel.signal }).then(
      (result) => {
        job.result = result;
        this.work();
      },
      (error: unknown) => {
        if (this.job !== job) return;
        this.job = undefined;
        this.noteFailure(error, wanted);
        this.work();
      },
    );
    return job;
  }

  /** A second attempt is stored only if it has rendered more. The wording of an error may differ each time. */
  private async finish(store: DiffStore, subject: Subject, result: RenderedStep): Promise<void> {
    const { step, release } = subject;
    const { diff, failedRenderings } = result;
    const stored = store.all.find(
      ({ spec }) => spec.step === step && isOfRelease(spec, { id: release, startedAt: subject.releaseStartedAt }),
    );
    if (failedRenderings < (stored?.spec.failedRenderings ?? Infinity)) {
      await store.save({ applicationSet: parseKey(this.key).name, ...subject, failedRenderings }, diff);
      const { changed } = diff.counts.applications;
      this.world.log.info('Stored a diff', { applicationset: this.key, release, step, changed, failedRenderings });
    }
    const failures = stored ? (this.retries.get(step)?.failures ?? 0) + 1 : 1;
    this.retries.set(step, { failures, at: this.world.now() + delayAfter(failures, RENDERING_BACKOFF) });
    this.job = undefined;
  }

  private dropJob(): void {
    this.job?.cancel.abort();
    this.job = undefined;
  }

  /** The controller is stopping, or the set is no longer ours, or the ApplicationSetRollout is gone. */
  private isOver({ rollout: { uid } }: DiffStore): boolean {
    const { namespace, name } = parseKey(this.key);
    const { diffs, sets, rollouts } = this.world;
    const isThere = sets.get(namespace, name) && rollouts.get(namespace, name)?.metadata.uid === uid;
    return !isThere || diffs?.stopped.aborted === true;
  }

  private noteFailure(error: unknown, { steps }: Wanted): void {
    const isLasting = hasStatus(error, 403, 404);
    if (steps.size === 0 && isLasting) {
      // No diff is wanted, and none can be listed or deleted.
      [this.listedAt, this.nextAt, this.failures.retryAt] = [this.world.now(), Infinity, -Infinity];
      this.warn(undefined);
      return;
    }
    const count = this.failures.count + 1;
    this.failures = { count, retryAt: this.world.now() + delayAfter(count, API_BACKOFF) };
    // A write without an answer may have landed, and a conflict means that someone else has written.
    [this.listedAt, this.nextAt] = [-Infinity, this.failures.retryAt];
    if (!(error instanceof WriteRefusedError) && (isLasting || count >= PATIENCE))
      this.warn(whyNotStored(DIFFS, error));
  }

  private warn(cause: string | undefined): void {
    const message = cause && `Diffs can't be stored, so approvers can't see them. The rollout is not held up. ${cause}`;
    if (message === this.warnings[0]?.message) return;
    this.warnings = message ? [{ reason: 'DiffNotStored', message }] : [];
    this.world.wake(this.key, 0);
  }
}
