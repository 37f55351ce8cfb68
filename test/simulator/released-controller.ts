/**
 * What `controller.ts` exports, taken from the released commit. `bundle.ts` resolves `released:` to a copy of that commit.
 * The scheduler is today's, because the release has its wake-up logic inside the Operator, where the simulator can't run it.
 */
import { SetLoop } from 'released:controller/reconcile/set-loop.ts';

export { clustersFrom } from 'released:controller/argocd/clusters.ts';
export { ApiError } from 'released:controller/kube/api.ts';
export { Informer } from 'released:controller/kube/informer.ts';
export { Applications } from 'released:controller/runtime/application-cache.ts';
export { Refreshes } from 'released:controller/runtime/refresh-budget.ts';
export { sharingResolver } from 'released:controller/runtime/resolver.ts';
export { watchSets } from 'released:controller/runtime/set-cache.ts';
export { Scheduler } from '../../controller/runtime/scheduler.ts';

/** The release does nothing for a set that is gone. */
export function setToReconcile({ sets }, namespace: string, name: string) {
  return sets.get(namespace, name);
}

/** The release's reconciler, under today's names. */
export class Reconciler extends SetLoop {
  constructor(world, key: string, uid: string) {
    super({ ...world, rivalSeenAt: world.competitorSeenAt }, key, uid);
  }

  get predicate() {
    return this.focus && { isUrgent: (previous, next) => this.focus.note(previous, next) };
  }

  reconcile(set) {
    return this.pass(set);
  }
}

/** The view of the first release is not judged. */
export const viewOfObjects = undefined;
