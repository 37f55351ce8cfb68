/** What lies between the controller and the API server, and all that can go wrong there. */
import { ApiError } from './controller.ts';
import { APPS, LANES, ROLLOUTS, SNAPSHOTS } from './api-server.ts';
import { REFRESH } from './argocd.ts';
import type { Process } from './process.ts';
import type { Simulation } from './simulation.ts';

export const FAULTS = ['refused', 'unanswered', 'late', 'killedBefore', 'killedAfter', 'overlooked'] as const;
export const WRITE_KINDS = ['any', 'sync', 'spec', 'application', 'rollout'] as const;

export interface Fault {
  fault: (typeof FAULTS)[number];
  /** It strikes a write of this kind, after letting `skip` of them through. */
  on: (typeof WRITE_KINDS)[number] | 'snapshot' | 'lane';
  skip?: number;
  /** The read that follows fails too. */
  blind?: boolean;
}

export interface Request {
  verb: string;
  plural: string;
  name: string;
  body;
}

const MATCHES: Record<Fault['on'], (request: Request) => unknown> = {
  any: () => true,
  sync: ({ body }) => body.operation,
  spec: ({ plural, verb, body }) => plural === APPS && verb === 'patch' && body.spec,
  application: ({ plural }) => plural === APPS,
  rollout: ({ plural }) => plural === ROLLOUTS,
  snapshot: ({ plural }) => plural === SNAPSHOTS,
  lane: ({ plural }) => plural === LANES,
};

export class Network {
  faults: Fault[] = [];
  /** Writes that were reported as failed, and are still on their way. */
  late: (() => void)[] = [];
  /** How many writes have been sent. */
  sent = 0;
  /** The objects whose last write has failed, which the controller may put off trying again. */
  readonly failed = new Set<string>();
  private failingReads = 0;

  constructor(private readonly simulation: Simulation) {}

  /** The world goes on while the controller waits for an answer. */
  call(process: Process) {
    if (process.dead) throw new ApiError(0, 'the process is dead');
    this.simulation.interrupt();
  }

  read(process: Process) {
    this.call(process);
    if (this.failingReads === 0) return;
    this.failingReads--;
    throw new ApiError(0, 'no answer');
  }

  write(process: Process, request: Request, perform: () => unknown) {
    const key = `${request.plural}/${request.name}`;
    this.sent++;
    this.failed.add(key);
    const answer = this.deliver(process, request, perform);
    this.failed.delete(key);
    return answer;
  }

  endFaults() {
    [this.faults, this.failingReads] = [[], 0];
  }

  private deliver(process: Process, request: Request, perform: () => unknown) {
    this.call(process);
    const { clock } = this.simulation;
    const land = process.subject.guarantees.judging(request, perform);
    const struck = this.strike(request);
    if (!struck) return land();
    if (struck.fault === 'overlooked') {
      const answer = land();
      this.simulation.managed.find(({ name }) => name === request.name).overlook();
      return answer;
    }

    const { fault, blind } = struck;
    if (blind) this.failingReads++;
    if (fault === 'late') this.late.push(() => quietly(land));
    if (fault === 'unanswered' || fault === 'killedAfter') quietly(land);
    if (fault === 'killedBefore' || fault === 'killedAfter') process.dead = true;
    clock.note(`  FAULT ${fault}: ${request.verb} ${request.plural}/${request.name}`);
    throw fault === 'refused' ? new ApiError(429, 'too many requests') : new ApiError(0, 'no answer');
  }

  private strike(request: Request) {
    const [next] = this.faults;
    if (!next || !MATCHES[next.on](request)) return undefined;
    if (next.fault === 'overlooked' && !isSyncOrRefresh(request)) return undefined;
    if (!next.skip) return this.faults.shift();
    this.faults[0] = { ...next, skip: next.skip - 1 };
    return undefined;
  }
}

function isSyncOrRefresh({ plural, body }: Request) {
  return plural === APPS && (body.operation || body.metadata?.annotations?.[REFRESH]);
}

function quietly(land: () => unknown) {
  try {
    land();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
}
