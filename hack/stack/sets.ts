/** What people and webhooks do to a set and its Applications in the `argocd` namespace. */
import { REFRESH_ANNOTATION } from '../../controller/api/application.ts';
import type { LaneRollout } from '../../controller/api/lane.ts';
import type { ApplicationSetRollout, RolloutStatus } from '../../controller/api/rollout.ts';
import { SET_DIGEST_LABEL } from '../../controller/api/snapshot.ts';
import { laneRolloutNameOf } from '../../controller/api/names.ts';
import { digest } from '../../controller/lib/digest.ts';
import type { Client, Kind } from './client.ts';
import { PART_OF } from './recorder.ts';
import { waitFor } from './wait.ts';

const REMINDER_MS = 5_000;

export interface Expected extends Partial<
  Pick<RolloutStatus, 'phase' | 'reason' | 'step' | 'progress' | 'setDeleted'>
> {
  /** A revision that the release pins. */
  revision?: string;
  /** The reason of one of the warnings. */
  warning?: string;
}

export async function rolloutOf(client: Client, set: string): Promise<RolloutStatus | undefined> {
  return (await client.get<ApplicationSetRollout>('ApplicationSetRollout', 'argocd', set))?.status;
}

function matches(status: RolloutStatus, { revision, warning, ...fields }: Expected): boolean {
  if (revision && !status.release?.sources.some((source) => source.revision === revision)) return false;
  if (warning && !status.warnings.some(({ reason }) => reason === warning)) return false;
  return Object.entries(fields).every(([name, value]) => status[name as keyof RolloutStatus] === value);
}

/** Waits for a status that describes the set's present spec and matches any of `expected`. */
export async function waitForRollout(client: Client, set: string, ...expected: Expected[]): Promise<RolloutStatus> {
  const generation = (await client.get('ApplicationSet', 'argocd', set))?.metadata.generation ?? 0;
  return waitFor(`the rollout to be ${expected.map((one) => JSON.stringify(one)).join(' or ')}`, async () => {
    const status = await rolloutOf(client, set);
    const current = status && (status.observedSetGeneration ?? 0) >= generation;
    return current && expected.some((one) => matches(status, one)) && status;
  });
}

/** The statuses of a set's lanes, by the lane's name. */
export async function lanesOf(client: Client, set: string): Promise<Record<string, RolloutStatus | undefined>> {
  const all = await client.list<LaneRollout>('LaneRollout', 'argocd', {
    labelSelector: `${SET_DIGEST_LABEL}=${digest(set)}`,
  });
  return Object.fromEntries(all.map(({ spec, status }) => [spec.lane, status]));
}

export function waitForLane(client: Client, set: string, lane: string, expected: Expected): Promise<RolloutStatus> {
  return waitFor(`lane ${lane} to be ${JSON.stringify(expected)}`, async () => {
    const status = (await client.get<LaneRollout>('LaneRollout', 'argocd', laneRolloutNameOf(set, lane)))?.status;
    return status && matches(status, expected) && status;
  });
}

/** Makes Argo CD look at Git again for one Application, as a webhook or its poll would. */
export async function refresh(client: Client, application: string): Promise<void> {
  const metadata = { annotations: { [REFRESH_ANNOTATION]: 'normal' } };
  await client.patch('Application', 'argocd', application, { metadata });
}

/** Resolves once Argo CD has made a comparison that began after this call. */
export async function refreshAndWait(client: Client, application: string): Promise<void> {
  // A request that is made during a refresh is cleared with it.
  await refreshed(client, application);
  await refresh(client, application);
  await refreshed(client, application);
}

/** Argo CD's cache can lose a change that closely follows a write of its own. Any later change makes up for it. */
async function refreshed(client: Client, application: string): Promise<void> {
  let remindAt = Date.now() + REMINDER_MS;
  await waitFor(`Argo CD to refresh ${application}`, async () => {
    const live = await client.get('Application', 'argocd', application);
    if (live?.metadata.annotations?.[REFRESH_ANNOTATION] === undefined) return true;
    if (Date.now() < remindAt) return false;
    remindAt = Infinity;
    await client.patch('Application', 'argocd', application, { status: { observedAt: new Date().toISOString() } });
    return false;
  });
}

/** Removes a set and its Applications at once, past all finalizers. Stop the controller first. */
export async function discardSet(client: Client, set: string): Promise<void> {
  const discard = async (kind: Kind, name: string): Promise<boolean> => {
    if (!(await client.get(kind, 'argocd', name))) return true;
    await client.patch(kind, 'argocd', name, { metadata: { finalizers: null } });
    await client.delete(kind, 'argocd', name);
    return false;
  };
  const applications = await client.list('Application', 'argocd', { labelSelector: `${PART_OF}=${set}` });
  for (const { metadata } of applications) {
    await waitFor(`Application ${metadata.name} to go`, () => discard('Application', metadata.name));
  }
  await waitFor(`ApplicationSet ${set} to go`, () => discard('ApplicationSet', set));
  await client.delete('ApplicationSetRollout', 'argocd', set);
}
