/** The parts of the controller that the simulator runs. `--at` puts `released-controller.ts` in the place of this file. */
import { observe } from '../../controller/argocd/application/observed.ts';
import { viewsOf } from '../../controller/tools/view/lanes.ts';
import { viewOf } from '../../controller/tools/view/set.ts';

export { clustersFrom } from '../../controller/argocd/clusters.ts';
export { ApiError } from '../../controller/kube/api.ts';
export { Informer } from '../../controller/kube/informer.ts';
export { setToReconcile } from '../../controller/reconcile/deletion/finalizer.ts';
export { Reconciler } from '../../controller/reconcile/reconciler.ts';
export { Applications } from '../../controller/runtime/application-cache.ts';
export { Refreshes } from '../../controller/runtime/refresh-budget.ts';
export { sharingResolver } from '../../controller/runtime/resolver.ts';
export { Scheduler } from '../../controller/runtime/scheduler.ts';
export { watchSets } from '../../controller/runtime/set-cache.ts';

export function viewOfObjects(set, rollout, applications, lanes?: { lane: string; all }) {
  const state = { set, rollout, children: applications.map((application) => observe(application)) };
  return lanes ? viewsOf(state, lanes.all).lanes.get(lanes.lane) : viewOf(state);
}
