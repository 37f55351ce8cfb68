/** What can happen in a run. A move is plain data, so that a run can be shrunk, printed and kept as a test. */
import { APPS, merged, SETS, ROLLOUTS } from './api-server.ts';
import { CACHED, FRESH, naming, REFRESH, resourceRef, type ArgoApplication } from './argocd.ts';
import { MINUTE, SECOND } from './clock.ts';
import { CONTROLS } from './controls.ts';
import { branchesOf, LANE_LABELS, modeOf, pinsOf, SET, stepOf } from './design.ts';
import { NAMES, PLATFORM_APP, short, type Element } from './git.ts';
import { releaseOn } from './releases/catalog.ts';
import type { Simulation } from './simulation.ts';

export interface Move {
  do: keyof typeof MOVES;
  [parameter: string]: unknown;
}

/** What a `run` can wait for in an Application. */
export const MILESTONES = {
  refreshing: ({ object }: ArgoApplication) => object.metadata.annotations?.[REFRESH],
  queued: ({ object }: ArgoApplication) => object.operation,
  applied: ({ deployment }: ArgoApplication) => deployment.starting,
  hook: ({ object }: ArgoApplication) => object.status?.operationState?.message?.includes('completion of hook'),
  ended: ({ object, deployment }: ArgoApplication) => !object.operation && deployment.updating,
};

/** The Application at this index, in the order of names. The index wraps around, so any number is valid. */
function pick({ argo }: Simulation, app = 0): ArgoApplication | undefined {
  const names = [...argo.applications.keys()].sort();
  return argo.applications.get(names[app % names.length]);
}

function branchOf({ setup }: Simulation, second?: boolean) {
  return branchesOf(setup).at(second ? -1 : 0);
}

function editElements(simulation: Simulation, edit: (elements: Element[]) => Element[] | undefined) {
  const { setup, git } = simulation;
  simulation.intactElements = simulation.elements ?? simulation.intactElements;
  const elements = edit(simulation.intactElements);
  if (setup.gitGenerator) git.commit('main', () => ({ elements }));
  else simulation.redesign({ elements });
  const listed = elements?.map(({ name, step, value }) => `${name} (step ${step}, ${value})`).join(', ');
  return `the generator ${elements ? `gives [${listed}]` : 'breaks'}`;
}

function editElement(simulation: Simulation, app: number, change: Partial<Element>) {
  return editElements(simulation, (all) =>
    all.map((element, index) => (index === app % all.length ? { ...element, ...change } : element)),
  );
}

function editPolicy(simulation: Simulation, change: object) {
  const { policy, process } = simulation;
  simulation.policy = { ...policy, spec: merged(policy.spec, change) };
  if (!process.dead) process.readProjects();
}

/** A move that needs an Application, and does nothing if there is none. */
function on(move: (application: ArgoApplication, parameters, simulation: Simulation) => string | undefined) {
  return (simulation: Simulation, parameters) => {
    const application = pick(simulation, parameters.app);
    return application && move(application, parameters, simulation.subjectOf(application.object));
  };
}

/** Each move returns its line of the story, or nothing if it had no effect. */
export const MOVES = {
  ...CONTROLS,
  monitoringOutage({ monitoring }: Simulation) {
    monitoring.down = !monitoring.down;
    return `the monitoring is ${monitoring.down ? 'down' : 'back'}`;
  },
  failRendering({ renderer }: Simulation, { times = 1 }) {
    renderer.failures = times;
    return `the next ${times} renderings will fail`;
  },
  /** Argo CD compares the platform's Application alone. With `failSync`, its next syncs fail. With `sicken`, it falls sick or recovers. */
  platform({ platform: { application } }: Simulation, { failSync, sicken }) {
    if (!application) return undefined;
    if (sicken) {
      application.disturb((deployment) => (deployment.sick = !deployment.sick));
      return `the platform ${application.deployment.sick ? 'falls sick' : 'recovers'}`;
    }
    if (failSync) application.syncFailures.apply = 6;
    else application.want(FRESH);
    return failSync ? 'the next 6 attempts to sync the platform will fail' : 'the platform is to be compared';
  },
  /**
   * The commit changes `only` these Applications, or those that began in these `lanes`, or else all of the set. With `platform`, it
   * changes the platform's too.
   */
  commit(simulation: Simulation, { flaw, only, lanes, second, extra, platform }) {
    const image = simulation.fresh('v', flaw);
    const inLanes = lanes && NAMES.filter((_name, index) => lanes.includes(index % simulation.setup.lanes));
    const own = only?.map((index) => NAMES[index]) ?? inLanes ?? NAMES;
    const names = platform ? [...own, PLATFORM_APP] : own;
    const changed = (folder) => (extra ? { ...folder, extra: !folder.extra } : { ...folder, image });
    const branch = branchOf(simulation, second);
    const revision = simulation.git.commit(branch, ({ folders }) => ({
      folders: { ...folders, ...Object.fromEntries(names.map((name) => [name, changed(folders[name])])) },
    }));
    const also = platform && simulation.platform.application ? ' and the platform' : '';
    const what = extra ? 'adds or removes a resource' : `sets the image ${image}`;
    return `commit ${short(revision)} on ${branch} ${what} for ${only || lanes ? `[${own}]` : 'all'}${also}`;
  },
  revert(simulation: Simulation, { second }) {
    return `commit ${short(simulation.git.revert(branchOf(simulation, second)))} reverts the last one`;
  },
  forcePush(simulation: Simulation, { second }) {
    return `a force-push goes back to ${short(simulation.git.forcePush(branchOf(simulation, second)))}`;
  },
  gitOutage({ git }: Simulation) {
    git.reachable = !git.reachable;
    return `the Git host is ${git.reachable ? 'back' : 'down'}`;
  },

  loseBranch({ git }: Simulation) {
    git.lost = git.lost ? undefined : 'stable';
    return `the branch stable ${git.lost ? "can't be resolved" : 'is back'}`;
  },

  template(simulation: Simulation, { flaw, inert, back }) {
    const value = back ? 't0' : simulation.fresh('t', flaw);
    simulation.redesign(inert ? { note: back ? 'n0' : simulation.fresh('n') } : { value });
    return `the template becomes "${simulation.design.value} ${simulation.design.note}"`;
  },
  element: (simulation: Simulation, { app = 0, flaw }) =>
    editElement(simulation, app, { value: simulation.fresh('e', flaw) }),
  restep: (simulation: Simulation, { app = 0, step }) => editElement(simulation, app, { step }),
  relabel(simulation: Simulation, { app = 0, to }) {
    editElement(simulation, app, { lane: LANE_LABELS[to] });
    const { name } = simulation.elements[app % simulation.elements.length] ?? {};
    return name && `${name} gets the label lane="${LANE_LABELS[to]}"`;
  },
  join: (simulation: Simulation, { step }) =>
    editElements(simulation, (all) => {
      const name = NAMES.find((one) => !all.some((element) => element.name === one));
      return name ? [...all, { name, step, value: 'e0' }] : all;
    }),
  leave: (simulation: Simulation, { app = 0, count = 1 }) =>
    editElements(simulation, (all) => all.toSpliced(count < all.length ? app % all.length : 0, count)),
  /** The generator gives every Application that it first gave, as before a `leave`. */
  restore: (simulation: Simulation) =>
    editElements(simulation, (all) => [
      ...all,
      ...simulation.firstElements.filter(({ name }) => !all.some((element) => element.name === name)),
    ]),
  breakGenerator: (simulation: Simulation) =>
    editElements(simulation, (all) => (simulation.elements ? undefined : all)),
  maxUpdate(simulation: Simulation, { step, maxUpdate }) {
    const { maxUpdates } = simulation.design;
    simulation.redesign({ maxUpdates: maxUpdates.with((step - 1) % maxUpdates.length, maxUpdate) });
    return `maxUpdate becomes ${JSON.stringify(simulation.design.maxUpdates)}`;
  },

  switchPinning(simulation: Simulation) {
    const { policy } = simulation;
    if (policy?.spec.pinRevisions === undefined) return undefined;
    editPolicy(simulation, { pinRevisions: !policy.spec.pinRevisions });
    return `pinRevisions is turned ${policy.spec.pinRevisions ? 'off' : 'on'}`;
  },

  switchMode(simulation: Simulation) {
    const { setup, pipelined } = simulation;
    if (setup.pipeline === undefined) return undefined;
    const onNewRelease = modeOf({ pipeline: !pipelined, finish: setup.finish });
    editPolicy(simulation, { onNewRelease });
    return `onNewRelease becomes ${onNewRelease}`;
  },

  switchLanes(simulation: Simulation) {
    const { lanes } = simulation.policy.spec;
    editPolicy(simulation, { lanes: lanes ? null : { by: ['lane'] } });
    return `the policy ${lanes ? 'loses' : 'gets'} its lanes`;
  },
  switchLaneLabel(simulation: Simulation) {
    const by = [simulation.policy.spec.lanes?.by[0] === 'zone' ? 'lane' : 'zone'];
    editPolicy(simulation, { lanes: { by } });
    return `lanes.by becomes ${by}`;
  },

  webhook(simulation: Simulation) {
    simulation.poll();
    return 'Argo CD looks at Git for every Application';
  },
  refresh: on((application, { how }, { api }) => {
    if (how === 'asked') api.patch(APPS, application.name, { metadata: { annotations: { [REFRESH]: 'normal' } } });
    else application.want(how === 'cached' ? CACHED : FRESH);
    return `${application.name} is to be compared (${how ?? 'fresh'})`;
  }),
  drift: on((application) => {
    if (!application.deployment.applied.workload) return undefined;
    application.disturb(({ drifted }) => drifted.add('workload'));
    return `${application.name} drifts`;
  }),
  sicken: on((application) => {
    application.disturb((deployment) => (deployment.sick = !deployment.sick));
    return `${application.name} ${application.deployment.sick ? 'falls sick' : 'recovers'}`;
  }),
  restartPods: on((application) => {
    application.disturb((deployment) => (deployment.starting = deployment.applied.workload !== undefined));
    return `the pods of ${application.name} restart`;
  }),
  failSync: on(({ name, syncFailures }, { at, times = 1 }) => {
    syncFailures[at] = times;
    return `the next ${times} attempts to sync ${name} will fail (${at})`;
  }),
  lag: on((application) => {
    application.lags = true;
    return `Argo CD will be late to see what the next sync of ${application.name} does`;
  }),
  window: on(({ name }, _parameters, { argo, clock, windows, process }) => {
    const start = new Date(clock.now - (clock.now % MINUTE));
    const schedule = `${start.getUTCMinutes()} ${start.getUTCHours()} ${start.getUTCDate()} * *`;
    windows.push({ kind: 'deny', schedule, duration: '5m', applications: [name] });
    argo.closedUntil.set(name, start.getTime() + 5 * MINUTE);
    process.readProjects();
    return `a sync window closes for ${name}, for five minutes`;
  }),

  syncByHand: on(
    ({ name, object, deployment }, { to = 0, kind }, { git, api, clock, guarantees, status, restedAt, setup }) => {
      if (object.operation || object.metadata.deletionTimestamp) return undefined;
      // A partial or failed sync is in no history, so one that is overwritten before the controller has noted it leaves no trace.
      const untraceable = kind && (deployment.lastSyncFailed || (kind === 'dryRun' && deployment.hooksSkipped));
      if (untraceable && guarantees.manualSyncs.get(name)?.version >= restedAt) return undefined;
      const revisions = branchesOf(setup, name).map((branch, index) => {
        // The Sync button deploys what the spec names.
        if (to === 0 && pinsOf(object.spec)) return pinsOf(object.spec)[index];
        const pinned = releaseOn(status, stepOf(setup, object))?.sources.find(
          ({ targetRevision }) => targetRevision === branch,
        );
        return to === 'release' ? (pinned?.revision ?? git.tip(branch)) : git.ancestor(branch, to);
      });
      const sync = {
        ...naming(object.spec, revisions),
        ...(kind === 'partial' && { resources: [resourceRef('workload', name)] }),
        ...(kind === 'dryRun' && { dryRun: true }),
      };
      clock.now += SECOND;
      if (kind !== 'dryRun') guarantees.syncedByHand(name, revisions);
      api.patch(APPS, name, {
        operation: { initiatedBy: { username: 'admin' }, sync },
        status: { operationState: null },
      });
      return `a person syncs ${name} to ${short(revisions)}${kind ? ` (${kind})` : ''}`;
    },
  ),
  terminate: on(({ name, object }, _parameters, { api }) => {
    if (object.status?.operationState?.phase !== 'Running') return undefined;
    api.patch(APPS, name, { status: { operationState: { phase: 'Terminating' } } });
    return `a person terminates the sync of ${name}`;
  }),
  editSpec: on((application, _parameters, { whole: simulation }) => {
    const { name } = application;
    application.edited = true;
    const helm = { values: simulation.fresh('edit') };
    simulation.api.edit(APPS, name, (object) => {
      const { sources } = object.spec;
      return merged(object, {
        spec: sources ? { sources: sources.with(0, { ...sources[0], helm }) } : { source: { helm } },
      });
    });
    return `a person edits the spec of ${name}`;
  }),
  deleteApplication: on(({ name, deployment }, { orphan }, { api, argo }) => {
    if (orphan) {
      api.patch(APPS, name, { metadata: { finalizers: null } });
      deployment.lastSyncFailed ||= deployment.syncing && deployment.updating;
      deployment.updating = false;
      argo.orphans.set(name, deployment);
    }
    if (api.get(APPS, name)) api.delete(APPS, name);
    return `a person deletes ${name}${orphan ? ', but not its workloads' : ''}`;
  }),
  /** Deleting it would take people's controls and the gates' timers with it, so it happens only where there are none. */
  deleteRollout(simulation: Simulation) {
    const rollout = simulation.api.get(ROLLOUTS, SET);
    if (rollout?.metadata.generation !== 1 || simulation.policy || simulation.guarantees.setDeletion.deleted)
      return undefined;
    simulation.collector.delete(ROLLOUTS, SET);
    simulation.rolloutDeletions++;
    return 'a person deletes the ApplicationSetRollout';
  },
  deleteSet({ collector, guarantees: { setDeletion } }: Simulation, { cascade = 'background' }) {
    if (setDeletion.deleted) return undefined;
    setDeletion.begin(cascade);
    collector.delete(SETS, SET, cascade);
    return `a person deletes the set with --cascade=${cascade}`;
  },
  recreateSet(simulation: Simulation) {
    if (simulation.set) return undefined;
    simulation.createSet();
    return 'a person makes the set again';
  },

  kill({ process }: Simulation) {
    process.dead = true;
    return 'the controller is killed';
  },
  fault({ network }: Simulation, fault) {
    network.faults.push(fault);
    return undefined;
  },
  stall(simulation: Simulation, { actor, app, runs = 1 }) {
    const whole = ['sync', 'compare', 'start'].includes(actor) ? `${actor} ${pick(simulation, app)?.name}` : actor;
    simulation.stalled.set(whole, runs);
    return `"${whole}" stalls`;
  },
  wait({ clock }: Simulation, { seconds }) {
    clock.now += seconds * SECOND;
    return `${seconds} s pass`;
  },
  midReconcile(simulation: Simulation, { calls = 0, move }) {
    simulation.interruptions.push({ calls, happen: () => make(simulation, move, 'in the middle of a reconcile, ') });
    return undefined;
  },
};

/** A control goes to the lane that it is made for, or to the one at the index `lane`, which wraps around. */
function subjectOf(simulation: Simulation, { do: name, lane }: Move) {
  const { whole, subjects } = simulation;
  if (!(name in CONTROLS) || name === 'confirmDeletion') return whole;
  const isSetWide = lane === undefined && ['pause', 'resume', 'hold', 'unhold'].includes(name);
  return simulation.lane || isSetWide ? simulation : (subjects[((lane as number) ?? 0) % subjects.length] ?? whole);
}

export function make(simulation: Simulation, move: Move, preface = '') {
  const subject = subjectOf(simulation, move);
  const words = MOVES[move.do](subject, move);
  if (words) simulation.clock.note(`${preface}${subject.lane ? `in lane ${subject.lane}, ` : ''}${words}`);
}

/** Everything that holds a rollout up is fixed, as the status advises. */
export function fixEverything(simulation: Simulation) {
  // All that is required must be there, and in a step that lets it go first.
  const kept = (all: Element[]) => (simulation.setup.requires ? simulation.firstElements : all);
  editElements(simulation, (all) => kept(all).map((element) => ({ ...element, value: 'e0' })));
  simulation.redesign({ value: 't0' });
  for (const subject of [simulation, ...simulation.lanes.stored]) {
    CONTROLS.resume(subject);
    CONTROLS.unhold(subject);
  }
  for (const second of branchesOf(simulation.setup).keys()) make(simulation, { do: 'commit', second, platform: true });
  simulation.platform.fix();
  for (const application of simulation.argo.applications.values()) {
    Object.assign(application.syncFailures, { apply: 0, hook: 0 });
    const { object, name } = application;
    // The controller ends no operation of a person's, nor its own on an Application that has left the steps.
    const selected = simulation.targets.some((target) => target.name === name && target.step !== Infinity);
    const managed = selected && !object.metadata.deletionTimestamp && !simulation.guarantees.setDeletion.deleted;
    const ours = object.operation?.initiatedBy.automated && managed;
    if (object.operation && !ours) {
      simulation.api.patch(APPS, name, { status: { operationState: { phase: 'Terminating' } } });
    }
  }
}
