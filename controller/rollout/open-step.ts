import { isPresent, type Assessed, type Present } from './assess.ts';
import type { Member } from './member.ts';
import type { Orders } from './orders.ts';
import type { Current } from './release.ts';
import type { Step } from './steps.ts';

/** The first step in which an Application has yet to pass, or to soak. */
export interface OpenStep {
  step: Step;
  members: Assessed[];
  /** Those that have yet to pass, and those that have passed and soak. */
  pending: Assessed[];
  soaking: Assessed[];
  /** The failures that stop it from giving the release to any more Applications. */
  stoppedBy: Assessed[];
}

/** Once a release is complete, only the Applications that joined since are ordered. */
export function isPending(app: Assessed, current: Current): boolean {
  return app.state !== 'passed' && isOrdered(app, current);
}

export function isOrdered({ memory, excuse }: Assessed, { release }: Current): boolean {
  return excuse === undefined && (release.completedAt === undefined || memory.joined === true);
}

export function wasGiven({ member }: Assessed, { key }: Current): boolean {
  return member.live?.record.given === key;
}

export function isDegraded({ member, state }: Assessed): boolean {
  return member.live?.health === 'Degraded' && (state === 'unhealthy' || state === 'passed');
}

/** A failure that the release may have caused, and that keeps it from going any further. */
export function isStopping(app: Assessed, current: Current): boolean {
  if (app.soaking) return isDegraded(app);
  if (!isPending(app, current)) return false;
  const failed = app.state === 'failed' || app.overdue !== undefined || app.restart?.failed === true;
  return failed || (isDegraded(app) && app.member.live?.record.given !== undefined);
}

export function openStep(steps: Step[], all: Assessed[], current: Current, orders: Orders): OpenStep | undefined {
  let number = Infinity;
  for (const app of all)
    if (app.member.step < number && (app.soaking || isPending(app, current))) number = app.member.step;
  const step = steps.find((candidate) => candidate.number === number);
  if (!step) return undefined;

  const inOrder = (app: Assessed): boolean =>
    wasGiven(app, current) && app.memory.brought !== current.key && !orders.promotes(app.member);
  const members = all.filter(({ member }) => member.step === number);
  const begun = current.release.completedAt !== undefined || members.some(inOrder);
  const relapses = begun ? [] : all.filter((app) => app.member.step < number && !app.excuse && isDegraded(app));
  return {
    step,
    members,
    pending: members.filter((app) => isPending(app, current)),
    soaking: members.filter((app) => app.soaking),
    stoppedBy: [...relapses, ...members.filter((app) => isStopping(app, current))],
  };
}

/** A step that can't be read holds the rollout before it, even if all of its own Applications have passed. */
export function brokenStep(steps: Step[], open: OpenStep | undefined): Step | undefined {
  return steps.find((step) => step.problem !== undefined && step.number <= (open?.step.number ?? Infinity));
}

export function emptyStepBefore(open: OpenStep, steps: Step[], members: Member[]): Step | undefined {
  const filled = new Set(members.map(({ step }) => step));
  return steps.find(({ number }) => number < open.step.number && !filled.has(number));
}

/**
 * The Applications of earlier steps that passed only at a later revision of a source which the open step is about to
 * sync. Being in sync after a revert looks just the same, so the release's own revision may never have run there.
 */
export function unprovenBefore(open: OpenStep, all: Assessed[]): Present[] {
  return doubtfulBefore(open, all).filter(({ state }) => state === 'passed');
}

/** Those that have lost even that pass since the release was complete, and so must be waited for again. */
export function lapsedBefore(open: OpenStep, all: Assessed[]): Present[] {
  return doubtfulBefore(open, all).filter(({ memory }) => memory.passed === undefined);
}

function doubtfulBefore(open: OpenStep, all: Assessed[]): Present[] {
  const doubtful = all.filter(
    ({ member, memory, excuse }) => memory.unproven && !excuse && member.step < open.step.number,
  );
  if (doubtful.length === 0) return [];
  const due = open.pending.filter(({ state }) => state === 'needsSync');
  const keys = new Set(due.flatMap(({ member }) => member.target?.sourceKeys ?? []));
  return doubtful.filter(isPresent).filter(({ member }) => member.target.sourceKeys.some((key) => keys.has(key)));
}

/** Hydration can't be asked for an old commit, so an Application that is hydrated past the release can't be given it. */
export function isHydratedPast({ member: { live }, state, wanted, pins }: Assessed): boolean {
  return (
    state === 'needsSync' && !pins && live?.spec.sourceHydrator !== undefined && live.comparison.version !== wanted
  );
}
