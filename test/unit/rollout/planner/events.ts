/** What can happen to a set. The planner runs after each event. */
import { parseDuration } from '../../../../controller/lib/duration.ts';
import { SOURCE, type Rollout } from './rollout.ts';

export type Event = (rollout: Rollout) => void;

/** The planner sees only the state after the last of these. */
export function atOnce(...events: Event[]): Event {
  return (rollout) => events.forEach((event) => event(rollout));
}

export function timePasses(duration: string): Event {
  return ({ argocd }) => (argocd.now += parseDuration(duration));
}

export const controllerStarts: Event = (rollout) => (rollout.justStarted = true);

// Git and the set.

interface Commit {
  /** The Applications whose manifests it changes. By default, all. */
  changes?: string[];
  revertsTo?: string;
  /** The Applications that Argo CD has compared with it. By default, all. */
  seenBy?: string[];
}

export function commit(id: string, { changes, revertsTo, seenBy }: Commit = {}): Event {
  return ({ argocd }) => {
    const before = argocd.commits.get(argocd.head);
    const changed = revertsTo ? argocd.commits.get(revertsTo) : () => id;
    argocd.commits.set(id, (name) => (!changes || changes.includes(name) ? changed(name) : before(name)));
    argocd.head = id;
    for (const name of seenBy ?? [...argocd.applications.keys()]) argocd.compare(name);
  };
}

/** A commit that changes no Application. */
export function unrelatedCommit(id: string): Event {
  return commit(id, { changes: [] });
}

export function repoServer(state: Rollout['repoServer']): Event {
  return (rollout) => {
    rollout.repoServer = state;
    rollout.renderResults.clear();
  };
}

export function policyBecomes(change: object): Event {
  return (rollout) => rollout.editPolicy(change);
}

export const templateGetsANote: Event = (rollout) => (rollout.note += '-edited');
export const webhook: Event = (rollout) => rollout.changes.push({ is: 'setRefreshed' });
export const gitGoesDown: Event = (rollout) => (rollout.gitIsDown = true);
export const templateChanges: Event = (rollout) => (rollout.path += '-edited');

export function generates(...names: string[]): Event {
  return (rollout) => (rollout.generated = names);
}

export function generatorFailsFor(...names: string[]): Event {
  return (rollout) => (rollout.notGenerated = names);
}

/** The state of the set `platform`, which is on the same branch. */
export function platformIs(phase: string, revision: string): Event {
  return ({ otherSets, argocd }) => {
    const release = { id: 1, startedAt: new Date(argocd.now + 1).toISOString(), sources: [{ ...SOURCE, revision }] };
    otherSets.set('platform', { dependsOn: [], status: { phase, reason: phase, release, history: [] } });
  };
}

// Argo CD and the workloads.

/** The sync that is under way succeeds, and Argo CD compares the result. */
export function synced(name: string, health = 'Healthy'): Event {
  return ({ argocd }) => argocd.endSync(name, 'Succeeded', health);
}

/** The sync succeeds, and the Application still shows the comparison and the health from before it. */
export function syncedButNotCompared(name: string): Event {
  return ({ argocd }) => argocd.endSync(name, 'Succeeded');
}

export function syncFails(name: string): Event {
  return ({ argocd }) => argocd.endSync(name, 'Failed', 'Healthy');
}

export function syncRuns(name: string): Event {
  return ({ argocd }) => argocd.startSync(name);
}

export function hookRuns(name: string): Event {
  return ({ argocd }) => argocd.startSync(name, [{ kind: 'Job', hookType: 'PreSync', hookPhase: 'Running' }]);
}

export function ignoredByArgoCd(name: string): Event {
  return ({ argocd }) => argocd.ignored.add(name);
}

export function turns(name: string, health: string): Event {
  return ({ argocd }) => argocd.compare(name, health);
}

export function drifts(name: string): Event {
  return ({ argocd }) => {
    argocd.deployed.set(name, 'edited in the cluster');
    argocd.compare(name);
  };
}

export function gone(name: string): Event {
  return ({ argocd }) => argocd.applications.delete(name);
}

export const syncWindowCloses: Event = (rollout) =>
  (rollout.windows = [{ kind: 'deny', schedule: '* * * * *', duration: '1h', applications: ['*'] }]);

/** Every check that is due gives this result. */
export function checksAnswer(result: 'Passed' | 'Failed' | 'Inconclusive'): Event {
  return ({ plan, taskResults, argocd }) => {
    for (const { key } of plan.tasks) taskResults.set(key, { result, message: '', startedAt: argocd.now, repeats: 1 });
  };
}

// People.

export function syncedByHand(name: string, revision: string): Event {
  return ({ argocd }) => {
    argocd.patch(name, { operation: { initiatedBy: { username: 'admin' }, sync: { revision } } });
    argocd.endSync(name, 'Succeeded', 'Healthy');
  };
}

export const pause: Event = ({ spec }) => (spec.paused = true);
export const resume: Event = ({ spec }) => (spec.paused = undefined);
export const unhold: Event = ({ spec }) => (spec.holds = undefined);

export function hold(application: string): Event {
  return ({ spec }) => (spec.holds = [{ application }]);
}

/** It names the release in flight, unless `fields` say otherwise. */
export function request(action: string, fields: object = {}): Event {
  return ({ spec, model }) => {
    const { requests = [] } = spec;
    spec.requests = [...requests, { action, release: model.stored.release.id, by: `${requests.length}`, ...fields }];
  };
}

export const admissionPolicyGoes: Event = (rollout) => (rollout.namesAreChecked = false);

export const confirmDeletion: Event = (rollout) =>
  request('ApproveDeletions', { token: rollout.report.heldDeletion.token })(rollout);
