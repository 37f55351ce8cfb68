/** A release's revisions and specs. They are stored, so that a step can take the release or return to it after the set has changed. */
import type { ApplicationSpec } from '../../api/application.ts';
import type { PinnedSource } from '../../api/rollout.ts';
import { withAutomated } from '../../argocd/application/automated.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import type { Target } from '../../argocd/application/target.ts';
import { digest } from '../../lib/digest.ts';
import { memoize } from '../../lib/memoize.ts';
import type { Member, Members } from '../topology/member.ts';

export interface StoredSpec {
  spec: ApplicationSpec;
  fingerprint: string;
}

/** By name, and in that order. An Application that was invalid when the release began has no spec. */
export type Specs = ReadonlyMap<string, StoredSpec | undefined>;

export interface Snapshot {
  /** A digest of the rest. */
  id: string;
  sources: PinnedSource[];
  specs: Specs;
}

/** By id. */
export type Snapshots = ReadonlyMap<string, Snapshot>;

/** It shares the specs of `earlier` if they are the same, and is `earlier` itself if the revisions are too. */
export function snapshotOf(sources: PinnedSource[], members: Members, earlier: Snapshot | undefined): Snapshot {
  const same = earlier?.specs.size === members.size && !members.some(hasOtherSpec, earlier.specs);
  if (same && earlier.sources === sources) return earlier;
  const specs = same ? earlier.specs : members.cached(specsOf);
  return { id: snapshotIdOf(sources, specs), sources, specs };
}

function specsOf(members: Members): Specs {
  const specs = new Map<string, StoredSpec | undefined>();
  for (const { name, target } of members.values())
    specs.set(name, target && { spec: target.spec, fingerprint: target.fingerprint });
  return specs;
}

export function snapshotIdOf(sources: PinnedSource[], specs: Specs): string {
  const revisions = sources.map((source) => `${sourceKey(source)} ${source.revision}`);
  return digest([revisions.sort(), specsIdOf(specs)]);
}

export const specsIdOf = memoize((specs: Specs) =>
  digest([...specs].map(([name, stored]) => `${name} ${stored?.fingerprint ?? ''}`).join('\n')),
);

export function specsIdIn(members: Members): string {
  return specsIdOf(members.cached(specsOf));
}

function hasOtherSpec({ name, target }: Member, specs: Specs): boolean {
  return !specs.has(name) || specs.get(name)?.fingerprint !== target?.fingerprint;
}

/** Whether the set has gained or lost an Application, or has another spec for one. One that has only become invalid is no change. */
export function differsFrom({ specs }: Snapshot, members: Members): boolean {
  return specs.size !== members.size || members.some(isUnknownTo, specs);
}

function isUnknownTo(member: Member, specs: Specs): boolean {
  return member.target ? hasOtherSpec(member, specs) : !specs.has(member.name);
}

/** The stored spec, with the `automated` of `current`. A change of that never waits for a release. */
export function specFrom({ spec }: StoredSpec, current: ApplicationSpec): ApplicationSpec {
  return withAutomated(spec, current.syncPolicy?.automated);
}

/** For an Application that the set no longer generates. Its `automated` has the template's options, but for `enabled`. */
export function targetFrom(stored: StoredSpec, live: Observed, treatment: Target['treatment']): Target {
  const spec = specFrom(stored, live.spec);
  const { prune = false, selfHeal = false, allowEmpty = false } = spec.syncPolicy?.automated ?? {};
  return {
    ...{ metadata: live.metadata, spec, fingerprint: stored.fingerprint, treatment, pinned: true },
    sourceKeys: trackedSources(spec).map(sourceKey),
    automation: { prune, selfHeal, allowEmpty },
  };
}

/** The Application as the release has it. */
export function withStoredSpec(member: Member, stored: StoredSpec): Member {
  const { target } = member;
  const { fingerprint } = stored;
  if (!target || target.fingerprint === fingerprint) return member;
  const spec = specFrom(stored, target.spec);
  const sourceKeys = trackedSources(spec).map(sourceKey);
  return { ...member, target: { ...target, spec, fingerprint, sourceKeys } };
}
