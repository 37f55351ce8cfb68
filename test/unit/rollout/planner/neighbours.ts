/** The controller's own look-up of required Applications, on caches that are read from the model. */
import { hasLabels } from '../../../../controller/api/selector.ts';
import { observe } from '../../../../controller/argocd/application/observed.ts';
import { clustersFrom } from '../../../../controller/argocd/clusters.ts';
import { NeighbourLookup } from '../../../../controller/reconcile/prerequisites/neighbours.ts';
import { encodeLedger } from '../../api/inline-lists.ts';
import type { Rollout } from './rollout.ts';

const clusters = clustersFrom([], true);

export function neighboursOf(rollout: Rollout, set, policy, others: string[]) {
  const { argocd, model, platform, generated } = rollout;
  const listings = [...argocd.applications.values()].map(({ metadata: { name, labels, deletionTimestamp }, spec }) => ({
    ...{ name, labels, destination: spec.destination, deleting: deletionTimestamp !== undefined },
    set: others.includes(name) ? platform && 'platform' : 'shop',
  }));
  const statuses = { shop: { ...model.stored, ledger: encodeLedger(model.stored.ledger), policy: 'policy' }, platform };
  const world = {
    installation: () => ({ clusters }),
    follow: () => {},
    settings: {},
    sets: { get: (_namespace, name) => (name === 'platform' ? platform?.set : undefined) },
    rollouts: { get: (_namespace, name) => ({ metadata: { name }, status: statuses[name] }) },
    policies: { get: (_namespace, name) => (name === 'policy' ? { spec: policy } : undefined) },
    applications: {
      index: {
        matching: (_namespace, labels) => listings.filter((one) => hasLabels(one.labels, labels)),
        observed: (_namespace, name) => argocd.applications.get(name) && observe(argocd.applications.get(name)),
        setsIn: () => ['shop'],
      },
    },
  };
  const applications = generated.map((name) => ({ application: rollout.desired(name) }));
  return new NeighbourLookup(world as never, set, { generation: { applications, errors: [] } });
}
