/** What people ask of a rollout. They read its status and edit its spec, as with kubectl: nothing refuses them first. */
import { releaseToStop } from '../../controller/rollout/release/in-flight.ts';
import { SETS } from './api-server.ts';
import { SET } from './design.ts';
import { short } from './git.ts';
import { inFlight, releaseOn } from './releases/catalog.ts';
import { attemptIn } from './requests.ts';
import type { Simulation } from './simulation.ts';

interface Subject {
  step?: number;
  application?: string;
  /** The request names the attempt that its author saw. */
  attempt?: boolean;
  /** It names the revisions of the release, or the newest ones. */
  revisions?: 'release' | 'newest';
  /** It names the release in flight at this index, newest first, which wraps around. Otherwise it names that of the step. */
  which?: number;
  /** For a rollback: it returns to the stored release at this index, among those older than the step's. */
  back?: number;
}

function nameOf({ targets = [] }: Simulation, app = 0) {
  return targets[app % targets.length]?.name;
}

function edit({ api, status, stored }: Simulation, change: (spec) => object) {
  if (!status) return undefined;
  return api.edit(stored.plural, stored.name, (rollout) => ({
    ...rollout,
    spec: { ...rollout.spec, ...change(rollout.spec) },
  }));
}

function lift(simulation: Simulation, change: object) {
  const rollout = edit(simulation, () => change);
  if (rollout) simulation.liftedAt = Number(rollout.metadata.resourceVersion);
  return rollout;
}

function append(simulation: Simulation, request) {
  const at = new Date(++simulation.clock.now).toISOString();
  const stays = ({ release }) => release === undefined || inFlight(simulation.status).some(({ id }) => id === release);
  return edit(simulation, ({ requests = [] }) => ({ requests: [...requests.filter(stays), { ...request, at }] }));
}

function whatIsShown({ status, git }: Simulation) {
  return { status, newest: new Map([...git.reflog.keys()].map((branch) => [branch, git.tip(branch)])) };
}

function releaseNamed(status, { which, step = status.step }: Subject) {
  const releases = inFlight(status);
  return which === undefined ? releaseOn(status, step) : releases[which % releases.length];
}

function returnNamed({ storedReleases = [] }, id: number, back: number): number | undefined {
  const older = storedReleases.filter((stored) => stored.id < id);
  return older[back % older.length]?.id;
}

function ask(simulation: Simulation, action: string, { step, application, attempt, revisions, which, back }: Subject) {
  const { requests, gates } = simulation.guarantees;
  const { status, newest } = simulation.shownEarlier ?? whatIsShown(simulation);
  simulation.shownEarlier = undefined;
  if (!status?.release || !simulation.status?.release || simulation.status.lanes) return undefined;
  const {
    id,
    sources,
    actions = [],
  } = back === undefined ? releaseNamed(status, { which, step }) : releaseToStop(status, step ?? 1);
  const to = returnNamed(status, id, back);
  if (back !== undefined && !to) return undefined;
  const named =
    revisions &&
    new Map<string, string>(
      sources.map(({ targetRevision: branch, revision }) => [
        branch,
        revisions === 'newest' ? newest.get(branch) : revision,
      ]),
    );
  const request = {
    action,
    release: id,
    reason: `request ${++simulation.whole.requestCount}`,
    ...(attempt && { attempt: attemptIn(actions).number }),
    ...(step && { step }),
    ...(application && { application }),
    ...(to && { to }),
    ...(named?.size && { revisions: [...named.values()].map((revision) => revision.slice(0, 7)) }),
  };
  const { generation } = append(simulation, request).metadata;
  // A request can't name the members of a step, so it is for those that the status has when it is written.
  const shown = { sources, targets: gates.shownTargets, reason: status.reason };
  requests.asked.push({
    ...request,
    ...(named?.size && { named }),
    commits: [...simulation.git.reflog.values()].flat(),
    generation,
    version: simulation.api.version,
    shown,
  });
  const subject = [
    action,
    to && `to release ${to}`,
    step && `step ${step}`,
    application,
    named && `at ${short([...named.values()])}`,
  ];
  return `a person asks release ${id}${attempt ? `, attempt ${request.attempt},` : ''} for: ${subject.filter(Boolean).join(' ')}`;
}

const plain =
  (action: string) =>
  (simulation: Simulation, { attempt, which }) =>
    ask(simulation, action, { attempt, which });

export const CONTROLS = {
  /** The next request is made from what the status says now. */
  look(simulation: Simulation) {
    simulation.shownEarlier = whatIsShown(simulation);
    return 'a person reads the status, and will act on it later';
  },
  approve: (simulation: Simulation, { step = simulation.status?.step, attempt, which }) =>
    step && ask(simulation, 'Approve', { step, attempt, which }),
  promote(simulation: Simulation, { step, app, attempt, revisions, which }) {
    const application = step ? undefined : nameOf(simulation, app);
    return (step || application) && ask(simulation, 'Promote', { step, application, attempt, revisions, which });
  },
  skip(simulation: Simulation, { app, attempt, which }) {
    const application = nameOf(simulation, app);
    return application && ask(simulation, 'Skip', { application, attempt, which });
  },
  retry: plain('Retry'),
  retryRollback: plain('RetryRollback'),
  redeploy: plain('Redeploy'),
  abort: plain('Abort'),
  rollback: plain('Rollback'),
  rollbackTo: (simulation: Simulation, { back = 0, step, attempt }) =>
    ask(simulation, 'Rollback', { back, step, attempt }),

  /** With the annotation that the status advises, or with a request. */
  confirmDeletion(simulation: Simulation, { request }) {
    const { status, api, set, guarantees } = simulation;
    if (!status?.heldDeletion) return undefined;
    const { token } = status.heldDeletion;
    const advice = status.warnings.find(({ reason }) => reason === 'DeletionHeld')?.message ?? '';
    const [, key, value] = /(\S+)=(\w+)$/.exec(advice) ?? [];
    if (key && set && !request) api.patch(SETS, SET, { metadata: { annotations: { [key]: value } } });
    else append(simulation, { action: 'ApproveDeletions', token });
    guarantees.deletions.confirmed(status);
    return `a person confirms the deletion${key && set && !request ? ' on the set' : ''}`;
  },

  pause: (simulation: Simulation) => edit(simulation, () => ({ paused: true })) && 'a person pauses the rollout',
  resume: (simulation: Simulation) => lift(simulation, { paused: false }) && 'a person resumes the rollout',
  hold(simulation: Simulation, { app }) {
    const application = nameOf(simulation, app);
    return application && lift(simulation, { holds: [{ application }] }) && `a person holds ${application} alone`;
  },
  unhold: (simulation: Simulation) => lift(simulation, { holds: [] }) && 'a person ends every hold',
};
