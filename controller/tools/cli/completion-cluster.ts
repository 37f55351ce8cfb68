import { APPLICATION_SETS } from '../../api/applicationset.ts';
import { ROLLOUTS, type ApplicationSetRollout } from '../../api/rollout.ts';
import type { Connection } from '../../kube/connection.ts';
import type { KubeOptions } from '../../runtime/options/kube-options.ts';
import type { SetRef } from '../controls/control.ts';
import { readOnce } from '../view/reader.ts';
import { setRefOf, withCluster } from './cluster.ts';

/** The shell blocks until completion answers. */
const TIMEOUT_MS = 3000;

export type Noun = 'set' | 'namespace' | 'application' | 'cluster' | 'lane' | 'step' | 'revision' | 'release';

export function namesOf(
  noun: Noun,
  set: string | undefined,
  options: KubeOptions & { lane?: string },
): Promise<string[]> {
  // A credential plugin must not write into the line that is being typed.
  return withCluster({ ...options, attended: false }, async (connection) => {
    setTimeout(() => connection.close(), TIMEOUT_MS).unref();
    return [...new Set(await candidates(noun, { name: set, lane: options.lane }, connection))];
  });
}

async function candidates(noun: Noun, { name, lane }: Partial<SetRef>, connection: Connection): Promise<string[]> {
  const { namespace } = connection;
  if (noun === 'set' || noun === 'namespace') {
    const within = noun === 'set' ? namespace : undefined;
    const deleted = (rollout: ApplicationSetRollout): SetRef | undefined =>
      rollout.status?.setDeleted ? setRefOf(rollout) : undefined;
    const sets = await Promise.all([
      connection.select({ resource: APPLICATION_SETS, namespace: within }, setRefOf),
      connection.select({ resource: ROLLOUTS, namespace: within }, deleted).catch(() => []),
    ]);
    return sets.flat().map((set) => (noun === 'set' ? set.name : set.namespace));
  }
  if (name === undefined) return [];
  const ref = { namespace, name, lane: noun === 'lane' ? undefined : lane };
  const view = await readOnce(
    connection,
    { ...ref, withoutApplications: noun === 'lane', ifLarge: noun === 'cluster' ? undefined : 'readByName' },
    (reader) => reader.view(ref),
  );
  if (noun === 'lane') return view?.lanes?.map((one) => one.name) ?? [];
  if (noun === 'step') return view?.steps.map(({ step }) => String(step)) ?? [];
  if (noun === 'release') return [view?.release ?? [], view?.history ?? []].flat().map(({ id }) => String(id));
  if (noun === 'revision')
    return (view?.release?.sources ?? view?.lanes ?? []).flatMap(({ revision }) => revision ?? []);
  return view?.applications.flatMap((app) => (noun === 'cluster' ? (app.cluster ?? []) : app.name)) ?? [];
}
