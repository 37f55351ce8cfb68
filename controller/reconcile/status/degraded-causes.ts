/**
 * Why one set's Applications are Degraded, where Argo CD does not store that. No decision depends on it, so the planner
 * never sees it: it is read in the background, and added to the messages where the status is written.
 */
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { ApplicationProgress } from '../../api/rollout.ts';
import { unexplainedIn, withCause } from '../../argocd/application/degraded.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { messageOf } from '../../lib/errors.ts';
import { excerpt } from '../../lib/text.ts';
import type { Member } from '../../rollout/topology/member.ts';
import { keyOf, type World } from '../world/world.ts';
import type { StatusInput } from './input.ts';
import { Lookup } from './lookup.ts';

/** How many of a set's Applications are diagnosed. */
const DIAGNOSED = 5;
/** A read goes on after its Application has recovered, so in a large rollout slow reads could pile up. */
const MAX_READS = 2 * DIAGNOSED;
/** Another workload may have failed since. The next reconcile after this time reads them again; none is started for it. */
const STALE_MS = 5 * 60_000;

interface Diagnosis {
  cause?: string;
  /** The latest read, and the state of the Application at that time. */
  read?: { state: string; at: number; lookup: Lookup };
}

export class DegradedCauses {
  /** By the Application's name. Absent until the first plan. */
  private diagnoses?: Map<string, Diagnosis>;
  private reading = 0;

  constructor(private readonly world: Pick<World, 'diagnoser' | 'rollouts' | 'wake' | 'now' | 'log'>) {}

  /** Starts the reads that are due, and returns the input with the causes that are known by now. */
  explain(set: ApplicationSet, input: StatusInput): StatusInput {
    const { progress, verdict } = input;
    if (!progress) return input;
    const unexplained = unexplainedOf(input);
    const before = this.diagnoses ?? this.stored(set);
    const diagnoses = new Map<string, Diagnosis>();
    for (const live of unexplained) {
      const diagnosis = before.get(live.name) ?? {};
      diagnoses.set(live.name, diagnosis);
      this.readIfDue(set, live, diagnosis);
    }
    this.diagnoses = diagnoses;
    if (unexplained.length === 0) return input;

    const { namespace = '' } = set.metadata;
    const degraded = [...diagnoses].flatMap(([name, { cause }]) => (cause ? { name, cause } : []));
    const complete = (message: string, name: string): string =>
      withCause(message, { namespace, name }, degraded.find((one) => one.name === name)?.cause);
    const explained = <One extends ApplicationProgress>(one: One): One =>
      one.message ? { ...one, message: complete(one.message, one.name) } : one;
    const [first] = progress.blockers;
    return {
      ...input,
      degraded: degraded.length > 0 ? degraded : undefined,
      verdict: verdict && first ? { ...verdict, message: complete(verdict.message, first.name) } : verdict,
      progress: {
        ...progress,
        blockers: progress.blockers.map(explained),
        explain: (name) => {
          const one = progress.explain(name);
          return one && explained(one);
        },
      },
    };
  }

  /** Completes a message of the planner. It waits a moment for a cause that is being read. */
  async forNotice({ metadata: { namespace = '' } }: ApplicationSet, message: string): Promise<string> {
    const name = unexplainedIn(message);
    const diagnosis = name === undefined ? undefined : this.diagnoses?.get(name);
    // The message of a finished rollback quotes a failure that is over.
    if (name === undefined || !diagnosis) return message;
    await diagnosis.read?.lookup.doneOrLate;
    return withCause(message, { namespace, name }, diagnosis.cause);
  }

  /** After a restart, the stored causes stand until they have been read again, so that the status does not change twice. */
  private stored({ metadata: { namespace = '', name } }: ApplicationSet): Map<string, Diagnosis> {
    const stored = this.world.rollouts.get(namespace, name)?.status?.degraded ?? [];
    return new Map(stored.map((one) => [one.name, { cause: one.cause }]));
  }

  private readIfDue(set: ApplicationSet, live: Observed, diagnosis: Diagnosis): void {
    const { world } = this;
    const { read } = diagnosis;
    const state = [live.uid, live.healthSince, live.history?.id].join();
    const fresh = read?.state === state && world.now() < read.at + STALE_MS;
    if (!world.diagnoser || fresh || read?.lookup.running || this.reading >= MAX_READS) return;
    const fields = { applicationset: keyOf(set.metadata), application: live.name };
    this.reading++;
    const work = world.diagnoser
      .causeOf(live)
      .catch((error: unknown) => {
        world.log.debug('Cannot read why an Application is Degraded', { ...fields, error: excerpt(messageOf(error)) });
        return read && read.state !== state ? undefined : diagnosis.cause;
      })
      .then((cause) => {
        this.reading--;
        if (cause === diagnosis.cause) return;
        diagnosis.cause = cause;
        if (cause) world.log.info('An Application is Degraded', { ...fields, cause });
        world.wake(keyOf(set.metadata), 0);
      });
    diagnosis.read = { state, at: world.now(), lookup: new Lookup(work) };
  }
}

/** The first Degraded Applications of which Argo CD stores no cause: those that the rollout waits for, then the others by step. */
function unexplainedOf({ members, progress }: StatusInput): Observed[] {
  const all = members?.where(isUnexplained);
  if (!all?.size) return [];
  const awaited = progress?.blockers.flatMap(({ name }) => all.get(name) ?? []) ?? [];
  const byStep = [...all.groupedBy(rankOf)].sort(([a], [b]) => a - b).flatMap(([, inStep]) => inStep.list(DIAGNOSED));
  return [...new Set([...awaited, ...byStep])].slice(0, DIAGNOSED).flatMap(({ live }) => live ?? []);
}

function isUnexplained({ live }: Member): boolean {
  return live?.health === 'Degraded' && live.degradedBy === undefined;
}

function rankOf({ step }: Member): number {
  return step > 0 ? step : Number.MAX_SAFE_INTEGER;
}
