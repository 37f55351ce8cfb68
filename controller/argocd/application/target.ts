import type { Application, ApplicationSpec } from '../../api/application.ts';
import type { OwnerReference } from '../../api/kubernetes.ts';
import type { PolicySpec } from '../../api/policy.ts';
import { PINNED_ANNOTATION } from '../../api/rollout.ts';
import { canonical, type JsonObject } from '../../lib/json.ts';
import { mergePatch } from '../../lib/merge-patch.ts';
import { ARGOCD_ANNOTATIONS, withoutBookkeeping } from './annotations.ts';
import { automationOf, disabledAutoSync, withAutomated, type Automation } from './automated.ts';
import type { Update } from './ignore.ts';
import { normalizeSpec } from './normalize.ts';
import type { Observed, ComparedMetadata } from './observed.ts';
import { pinnedAnnotation, pinnedSpec } from './pins.ts';
import { sourceKey, trackedSources } from './sources.ts';
import { fingerprintOf } from './version.ts';

/** The part of a policy that concerns an Application's resources. */
export type ResourcePolicy = Pick<PolicySpec, 'drift' | 'restartOnConfigChange' | 'recreate'>;

/** How a set writes its Applications. */
export interface WriteRules {
  owner: OwnerReference;
  mayUpdate: boolean;
  /** The set has steps: auto-sync is disabled, and a spec is written only when the rollout reaches the Application. */
  rolling: boolean;
  supportsAutomatedEnabled: boolean;
  preserved: { labels: string[]; annotations: string[] };
  treatment?: ResourcePolicy;
  /** Whether the Application's spec is to name exact revisions. Absent if no Application's is. */
  pins?: (application: Application) => boolean;
}

/** What an Application should look like, according to its set. */
export interface Target {
  metadata: ComparedMetadata;
  spec: ApplicationSpec;
  fingerprint: string;
  sourceKeys: string[];
  automation: Automation;
  treatment?: ResourcePolicy;
  /** The spec is written with its release's exact revisions. */
  pinned?: boolean;
  /** The spec keeps a value that another writer has given to a field which the set ignores. */
  keepsIgnoredField?: boolean;
  /** The changes to write at once, without waiting for the Application's step. */
  patch?: JsonObject;
}

const KEPT_FINALIZERS = ['pre-delete-finalizer.argocd.argoproj.io', 'post-delete-finalizer.argocd.argoproj.io'];

/** `updated` is the result of the Application's `updateOf` under the set's ignore rules. */
export function targetOf(
  desired: Application,
  live: Observed | undefined,
  rules: WriteRules,
  updated = desired,
): Target {
  const effective = updated.spec === desired.spec ? updated : { ...updated, spec: normalizeSpec(updated.spec) };
  const metadata = targetMetadata(effective, live, rules.owner);
  const disabled = disabledAutoSync(effective.spec, live?.spec, rules.supportsAutomatedEnabled);
  const spec = rules.rolling ? withAutomated(effective.spec, disabled) : effective.spec;
  const fingerprint = fingerprintOf(spec);
  return {
    metadata,
    spec,
    fingerprint,
    sourceKeys: trackedSources(spec).map(sourceKey),
    automation: automationOf(desired.spec, effective.spec, rules.supportsAutomatedEnabled),
    treatment: rules.treatment,
    pinned: rules.pins?.(effective),
    keepsIgnoredField: rules.pins && effective.spec !== desired.spec && fingerprint !== fingerprintOf(desired.spec),
    patch:
      live &&
      (rules.rolling
        ? differenceOf(live, metadata, withAutomated(live.spec, disabled), live.pinnedTo)
        : differenceOf(live, metadata, spec)),
  };
}

/**
 * The patch that disables auto-sync on an Application without a target, for example because its template can't be
 * rendered.
 */
export function disableAutoSyncPatch(live: Observed, supportsAutomatedEnabled: boolean): JsonObject | undefined {
  const disabled = disabledAutoSync(live.spec, live.spec, supportsAutomatedEnabled);
  return differenceOf(live, live.metadata, withAutomated(live.spec, disabled), live.pinnedTo);
}

/** The patch that gives the Application this metadata and this spec. Without `pins`, it takes out any that the Application has. */
export function differenceOf(
  live: Observed,
  metadata: ComparedMetadata,
  spec: ApplicationSpec,
  pins?: string[],
): JsonObject | undefined {
  const withPins = (compared: ComparedMetadata, text: string | undefined): ComparedMetadata =>
    text === undefined
      ? compared
      : { ...compared, annotations: { ...compared.annotations, [PINNED_ANNOTATION]: text } };
  return mergePatch(
    { metadata: withPins(live.metadata, live.pinnedAnnotation), spec: pinnedSpec(live.spec, live.pinnedTo) },
    { metadata: withPins(metadata, pinnedAnnotation(spec, pins)), spec: pinnedSpec(spec, pins) },
  );
}

/**
 * What the set would make of a live Application if it had no ignore rules. If the set may not update it, both sides are
 * the same object.
 */
export function updateOf(desired: Application, live: Observed, rules: WriteRules): Update {
  const { name, namespace, metadata, spec } = live;
  const current = { ...desired, metadata: { name, namespace, ...metadata }, spec };
  const adopting = !metadata.ownerReferences.some((reference) => reference.controller);
  if (!rules.mayUpdate && !adopting) return { live: current, desired: current };

  const { labels, annotations, finalizers = [] } = desired.metadata;
  const hooks = metadata.finalizers.filter((finalizer) => KEPT_FINALIZERS.some((kept) => finalizer.startsWith(kept)));
  const wanted = {
    ...desired,
    metadata: {
      ...current.metadata,
      labels: { ...labels, ...pick(metadata.labels, rules.preserved.labels) },
      annotations: {
        ...withoutBookkeeping(annotations),
        ...pick(metadata.annotations, [...ARGOCD_ANNOTATIONS, ...rules.preserved.annotations]),
      },
      finalizers: [...new Set([...finalizers, ...hooks])],
    },
  };
  return { live: current, desired: wanted };
}

function targetMetadata(
  { metadata }: Application,
  live: Observed | undefined,
  owner: OwnerReference,
): ComparedMetadata {
  const { labels = {}, annotations = {}, finalizers = [] } = metadata;
  const { ownerReferences: owners = [], finalizers: present = [] } = live?.metadata ?? {};
  const others = owners.filter(({ kind, name }) => kind !== owner.kind || name !== owner.name);
  const owned = owners.some((reference) => canonical(reference) === canonical(owner));
  // Argo CD appends finalizers of its own, and their order means nothing.
  const same = finalizers.length === present.length && finalizers.every((finalizer) => present.includes(finalizer));
  return {
    labels,
    annotations,
    finalizers: same ? present : finalizers,
    ownerReferences: owned ? owners : [...others, owner],
  };
}

function pick(values: Record<string, string>, keys: string[]): Record<string, string> {
  return Object.fromEntries(Object.entries(values).filter(([key]) => keys.includes(key)));
}
