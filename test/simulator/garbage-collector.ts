/** Kubernetes' garbage collector, one write at a time. */
import { APPS, LANES, MARKERS, SETS, ROLLOUTS } from './api-server.ts';
import type { Step } from './argocd.ts';
import type { Simulation } from './simulation.ts';

export const CASCADES = ['background', 'foreground', 'orphan'] as const;
export type Cascade = (typeof CASCADES)[number];

const FINALIZERS: Partial<Record<Cascade, string>> = { foreground: 'foregroundDeletion', orphan: 'orphan' };

const isDeleted = ({ metadata }, cascade: Cascade) =>
  metadata.deletionTimestamp && metadata.finalizers?.includes(FINALIZERS[cascade]);

export class GarbageCollector {
  /** Until an owner has been deleted there is nothing to collect, and looking would only slow the run. */
  private awake = false;

  constructor(private readonly simulation: Simulation) {}

  /** As `kubectl delete --cascade` does. */
  delete(plural: string, name: string, cascade: Cascade = 'background') {
    this.awake = true;
    this.simulation.api.delete(plural, name, {}, FINALIZERS[cascade]);
  }

  addSteps(steps: Step[]) {
    if (!this.awake) return;
    const { api } = this.simulation;
    const all = [SETS, MARKERS, ROLLOUTS, LANES, APPS].flatMap((plural) =>
      api.list(plural).map((object) => ({ plural, object })),
    );
    const objects = all.map(({ object }) => object);
    for (const { plural, object } of all) {
      const take = this.asOwner(plural, object, objects) ?? this.asDependent(plural, object, objects);
      if (take) steps.push({ actor: 'collector', take });
    }
  }

  /** The finalizer goes once no dependent is left to orphan, or to wait for. */
  private asOwner(plural: string, object, objects) {
    const cascade = CASCADES.find((one) => isDeleted(object, one));
    if (!cascade) return undefined;
    const { name, uid, finalizers } = object.metadata;
    const blocks = (reference) => reference.uid === uid && (cascade === 'orphan' || reference.blockOwnerDeletion);
    if (objects.some(({ metadata }) => metadata.ownerReferences?.some(blocks))) return undefined;
    const metadata = { finalizers: finalizers.filter((finalizer) => finalizer !== FINALIZERS[cascade]) };
    return () => this.patch(plural, name, metadata, 'is done with the dependents of');
  }

  /** An object that has an owner left only loses its references to the others. */
  private asDependent(plural: string, { metadata }, objects) {
    const { name, ownerReferences = [] } = metadata;
    const ownerOf = ({ uid }) => objects.find((object) => object.metadata.uid === uid);
    const keepOnly = (kept) => () =>
      this.patch(plural, name, { ownerReferences: kept.length > 0 ? kept : null }, 'takes an owner off');
    const unorphaned = ownerReferences.filter((one) => !ownerOf(one) || !isDeleted(ownerOf(one), 'orphan'));
    if (unorphaned.length < ownerReferences.length) return keepOnly(unorphaned);

    const solid = ownerReferences.filter((one) => ownerOf(one) && !isDeleted(ownerOf(one), 'foreground'));
    if (metadata.deletionTimestamp || solid.length === ownerReferences.length) return undefined;
    if (solid.length > 0) return keepOnly(solid);
    const owns = objects.some((other) => other.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid));
    return () => this.collect(plural, name, owns && ownerReferences.some(ownerOf) ? 'foreground' : 'background');
  }

  private collect(plural: string, name: string, cascade: Cascade) {
    const { api, clock, guarantees } = this.simulation;
    clock.note(`    the garbage collector deletes ${plural}/${name}`);
    if (plural === APPS) guarantees.setDeletion.judgeCollection(api.get(APPS, name));
    this.delete(plural, name, cascade);
  }

  private patch(plural: string, name: string, metadata: object, words: string) {
    this.simulation.clock.note(`    the garbage collector ${words} ${plural}/${name}`);
    this.simulation.api.patch(plural, name, { metadata });
  }
}
