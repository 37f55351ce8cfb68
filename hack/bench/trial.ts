import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf, type Client } from '../stack/client.ts';
import { Repository } from '../stack/repository.ts';
import type { Stack } from '../stack/stack.ts';
import { GiveUp, waitFor } from '../stack/wait.ts';
import type { Contender } from './contenders.ts';
import { commitChange, lastApplication, manifestOf, type FleetSet } from './fleet.ts';
import { figure } from './table.ts';
import type { Timeline } from './timeline.ts';
import { cpuSeconds, residentMiB, writesSince } from './usage.ts';
import type { Witness } from './witness.ts';

/** A controller has settled when it uses less CPU than this, for this long. The profiler samples even an idle process. */
const QUIET = { cpuSeconds: 0.06, profiledCpuSeconds: 0.45, ms: 3000 };
const SETTLE_MS = 300_000;
const PROGRESS_MS = 60_000;

export interface Cost {
  cpuSeconds: number;
  peakMiB: number;
  writes: number;
}

export const sum = (values: Iterable<number>): number => [...values].reduce((total, value) => total + value, 0);

/** One controller, started afresh on an API server that holds no set. */
export class Trial {
  /** Every release so far, so that none escapes the check of order. */
  readonly timelines: Timeline[] = [];
  applications = 0;
  /** A new stack is quicker than deleting its Applications, though they may be few. */
  isCostlyToClear = false;

  constructor(
    readonly stack: Stack,
    readonly contender: Contender,
    readonly witness: Witness,
    private readonly profiles: string | undefined,
  ) {}

  get client(): Client {
    return this.stack.client;
  }

  get pid(): number {
    const pid = this.contender.pid();
    if (pid === undefined) throw new GiveUp('The controller has exited');
    return pid;
  }

  get disorder(): string[] {
    return this.timelines.flatMap((timeline) => timeline.disorder);
  }

  /** Sets that share a new repository. Nothing is applied yet. */
  async prepare(names: string[], size: number): Promise<FleetSet[]> {
    const repository = await Repository.create(this.stack);
    await commitChange(repository);
    return names.map((name) => ({ name, size, repository }));
  }

  async prepareOne(name: string, size: number): Promise<FleetSet> {
    return (await this.prepare([name], size))[0] as FleetSet;
  }

  /** Applies sets of one repository. */
  async create(sets: FleetSet[]): Promise<Timeline[]> {
    const revision = (await sets[0]?.repository.git('rev-parse', 'HEAD')) ?? '';
    const timelines = sets.map((set) => this.witness.follow(set, revision));
    this.timelines.push(...timelines);
    for (const set of sets) {
      this.applications += set.size;
      await this.stack.client.apply(manifestOf(set, this.contender.labels));
    }
    return timelines;
  }

  /** Applies a change to a set that starts no release. */
  async edit(set: FleetSet): Promise<void> {
    await this.stack.client.apply(manifestOf(set, this.contender.labels));
  }

  /** The length of one of the set's Applications, as JSON. */
  async lengthOfOne(set: FleetSet): Promise<number> {
    const path = pathOf('Application', 'argocd', lastApplication(set));
    return JSON.stringify(await this.stack.client.request('GET', path)).length;
  }

  /** Commits a change that the named Applications notice, or else all of them. */
  async release(set: FleetSet, noticing?: string[]): Promise<Timeline> {
    const timeline = this.witness.follow(set, await commitChange(set.repository));
    this.timelines.push(timeline);
    this.witness.notice(set, noticing);
    return timeline;
  }

  /** Waits until every release is over and the controller has nothing left to do. */
  async settle(): Promise<void> {
    await this.witness.finished(this.timelines);
    const limit = this.profiles && this.contender.probe ? QUIET.profiledCpuSeconds : QUIET.cpuSeconds;
    const quiet = async (): Promise<boolean> => {
      const before = cpuSeconds(this.pid);
      await sleep(QUIET.ms);
      return cpuSeconds(this.pid) - before < limit && this.contender.done();
    };
    await waitFor('the controller to settle', quiet, SETTLE_MS);
  }

  /** What `work` costs the controller, its aftermath included. */
  async measure<T>(label: string, work: () => Promise<T>): Promise<Cost & { outcome: T }> {
    const { contender, profiles } = this;
    if (profiles) await contender.probe?.('start-profile');
    const [since, before] = [Date.now(), cpuSeconds(this.pid)];
    const progress = setInterval(() => console.error(`  ${label}: ${this.#progress(since, before)}`), PROGRESS_MS);
    const outcome = await work().finally(() => clearInterval(progress));
    console.error(`  ${label}: ${this.#progress(since, before)}`);
    const used = { cpuSeconds: cpuSeconds(this.pid) - before, peakMiB: residentMiB(this.pid).peak };
    if (profiles && contender.probe) {
      mkdirSync(profiles, { recursive: true });
      writeFileSync(join(profiles, `${label}.cpuprofile`), await contender.probe('stop-profile'));
    }
    return { ...used, outcome, writes: await this.writesSince(since, label) };
  }

  /** The longest turn of the event loop since the last call. The probe must have been told to `watch-turns`. */
  async stallSeconds(): Promise<number> {
    return Number(await this.contender.probe?.('longest-turn')) / 1000;
  }

  #progress(since: number, cpuBefore: number): string {
    const [pid, server] = [this.contender.pid(), this.stack.daemon('kube-apiserver').pid];
    if (pid === undefined || server === undefined) return 'the controller or the API server has exited';
    const { compared, syncs } = this.timelines.at(-1) ?? {};
    const [cpu, { now, peak }] = [cpuSeconds(pid) - cpuBefore, residentMiB(pid)];
    return [
      `after ${figure((Date.now() - since) / 1000, 's')}, ${compared?.size ?? 0} compared and ${syncs?.size ?? 0} synced`,
      `controller ${figure(cpu, 's')} of CPU, ${figure(now, 'MiB')}, peak ${figure(peak, 'MiB')}`,
      `API server ${figure(cpuSeconds(server), 's')} of CPU in all, ${figure(residentMiB(server).now, 'MiB')}`,
    ].join('; ');
  }

  async applicationWritesSince(time: number): Promise<number> {
    const writes = await writesSince(this.stack.description.auditLog, this.contender.username, time);
    return sum(Object.entries(writes).map(([kind, count]) => (/ applications\b/.test(kind) ? count : 0)));
  }

  async writesSince(time: number, label: string): Promise<number> {
    const writes = await writesSince(this.stack.description.auditLog, this.contender.username, time);
    const kinds = Object.entries(writes).map(([kind, count]) => `${count} ${kind}`);
    console.error(`  ${this.contender.name}, ${label}: ${kinds.join(', ') || 'no writes'}`);
    return sum(Object.values(writes));
  }
}
