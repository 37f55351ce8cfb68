import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../stack/client.ts';
import { stepSizes, type FleetSet } from './fleet.ts';
import type { Order, Role, Sighting } from './protocol.ts';
import { Timeline } from './timeline.ts';

export const SYNC_MS = 1100;
const STALL_MS = 180_000;

/** Runs the stand-in for the application controller, and keeps a timeline of each set's newest release. */
export class Witness {
  readonly #timelines = new Map<string, Timeline>();
  #progressAt = Date.now();

  private constructor(private readonly child: ChildProcess) {
    child.on('message', (sighting: Sighting) => {
      if (sighting.kind === 'healthy' || sighting.kind === 'compared') this.#progressAt = Date.now();
      this.#timelines.get(sighting.set)?.add(sighting);
    });
  }

  static async start(connection: Connection, role: Role): Promise<Witness> {
    const env = { ...process.env, CONNECTION: JSON.stringify(connection), ROLE: JSON.stringify(role) };
    const child = fork(new URL('stand-in.ts', import.meta.url), { env, execArgv: ['--import=tsx'] });
    const [first] = (await Promise.race([once(child, 'message'), once(child, 'exit')])) as unknown[];
    if (first !== 'ready') throw new Error('The stand-in for the application controller did not start');
    return new Witness(child);
  }

  follow(set: FleetSet, revision: string): Timeline {
    const timeline = new Timeline(revision, stepSizes(set), Date.now(), set.hasLanes ? set.addons : undefined);
    this.#timelines.set(set.name, timeline);
    this.#progressAt = Date.now();
    return timeline;
  }

  notice(set: FleetSet, names?: string[]): void {
    this.child.send({ kind: 'notice', set: set.name, names } satisfies Order);
  }

  fillHistories(): void {
    this.child.send({ kind: 'fillHistories' } satisfies Order);
  }

  /** Waits as long as Applications keep being compared or turning Healthy, so the time allowed needs no scaling with the size. */
  async finished(timelines: Timeline[]): Promise<void> {
    while (timelines.some(({ finishedAt }) => finishedAt === undefined)) {
      if (!this.child.connected) throw new Error('The stand-in for the application controller has exited');
      if (Date.now() - this.#progressAt > STALL_MS) {
        throw new Error(`The rollout stalled: no Application was compared or turned Healthy in ${STALL_MS / 1000} s`);
      }
      await sleep(50);
    }
  }

  stop(): void {
    this.child.kill('SIGKILL');
  }
}
