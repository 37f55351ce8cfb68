/** What a release changes in each Application: the two sides to render. The controller and `rollingsync diff` share this. */
import type { ApplicationSpec } from '../../api/application.ts';
import type { Side } from '../../api/diff.ts';
import type { Release } from '../../api/rollout.ts';
import type { AppState, Ledger } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import {
  fingerprintIn,
  FOREIGN_VERSION,
  revisionsOfVersion,
  sameRevisions,
  versionOf,
} from '../../argocd/application/version.ts';
import type { Change } from '../../argocd/manifests/comparer.ts';
import type { RenderInput } from '../../argocd/manifests/requests.ts';
import { digest } from '../../lib/digest.ts';
import type { SortedMap } from '../../lib/sorted-map.ts';
import { mapInSlices } from '../../lib/time-slices.ts';
import { deployedIn, stateOf } from '../../rollout/application/deployed.ts';
import { previousSpecOf } from '../../rollout/application/previous.ts';
import { passedVersion } from '../../rollout/application/state.ts';
import { revisionsFor, revisionsIn, startOf, type Revisions } from '../../rollout/release/release.ts';
import type { Specs, StoredSpec } from '../../rollout/release/snapshot.ts';
import { inStep, type Member, type Members } from '../../rollout/topology/member.ts';

/** A set at one moment. */
export interface ReleaseFacts {
  namespace: string;
  release: Release;
  ledger: Ledger;
  members: Members;
  /** In a pipeline: the Applications that the release has, and their specs. The set may have others by now. */
  specs?: Specs;
  /** The Applications that the set no longer generates and deletes, each with the step that its labels select. */
  dropped: Member[];
}

/** Without `before` the Application is created, and without `after` it is deleted, unless that side is `unknown`. */
export interface ApplicationChange extends Change {
  name: string;
  unknown?: { side: Side; cause: string };
  /** The release has reached it, so `before` is no longer what it runs. */
  taken: boolean;
  /** Differs once the Application runs something else, or the release has something else for it. */
  identity: unknown;
}

/** A spec at known revisions, or why those are not known. */
type Deployable = { spec: ApplicationSpec; fingerprint: string; revisions: string[] } | string;

/** All that the change to one Application depends on, beside the Application. */
interface Viewpoint extends Pick<ReleaseFacts, 'namespace' | 'specs'> {
  revisions: Revisions;
  startedAt: number;
}

function viewpointOf({ namespace, release, specs }: ReleaseFacts): Viewpoint {
  return { namespace, specs, revisions: revisionsIn(release.sources), startedAt: Date.parse(release.startedAt) };
}

export async function changesIn(facts: ReleaseFacts, step: number): Promise<ApplicationChange[]> {
  const from = viewpointOf(facts);
  const kept = await mapInSlices(inStep(facts.members, step).values(), (member) =>
    changeOf(member, facts.ledger.get(member.name), from),
  );
  return [...kept.filter((change) => change !== undefined), ...deletionsIn(facts, step)];
}

/** By Application that the release has yet to reach: the digest of its change's identity. */
export function inputsToCome(facts: ReleaseFacts, step: number): SortedMap<string> {
  return inStep(facts.members, step).joined(facts.ledger, inputIfToCome, viewpointOf(facts));
}

function inputIfToCome(member: Member, state: AppState | undefined, from: Viewpoint): string | undefined {
  const change = changeOf(member, state, from);
  return change && !change.taken ? digest(change.identity) : undefined;
}

function changeOf(member: Member, state: AppState | undefined, from: Viewpoint): ApplicationChange | undefined {
  const { name, live } = member;
  if (from.specs && !from.specs.has(name)) return undefined;
  const isOfRelease = (key: string | undefined): boolean => key !== undefined && startOf(key) >= from.startedAt;
  const after = wantedBy(from.revisions, member, state, from.specs?.get(name));
  const wanted = typeof after === 'string' ? undefined : versionOf(after.fingerprint, after.revisions);
  const given = isOfRelease(live?.record.given);
  const before = given ? ranBefore(member, state, isOfRelease(live?.record.sync?.release)) : runs(member, state);
  const hasIt = wanted !== undefined && [live?.history?.version, state && passedVersion(state)].includes(wanted);
  return { ...sidesOf(from, member, before, after), taken: given || hasIt };
}

export function deletionsIn(facts: ReleaseFacts, step: number): ApplicationChange[] {
  return facts.dropped
    .filter((member) => member.step === step && !facts.specs?.has(member.name))
    .flatMap((member): ApplicationChange[] => {
      const before = runs(member, facts.ledger.get(member.name));
      return before ? [{ ...sidesOf(facts, member, before, undefined), taken: false }] : [];
    });
}

function sidesOf(
  { namespace }: Pick<ReleaseFacts, 'namespace'>,
  { name, live, target }: Member,
  before: Deployable | undefined,
  after: Deployable | undefined,
): Omit<ApplicationChange, 'taken'> {
  const { labels, annotations } = (target ?? live)?.metadata ?? {};
  const input = (side: Deployable | undefined): RenderInput | undefined =>
    typeof side === 'object'
      ? { name, namespace, labels, annotations, spec: side.spec, revisions: side.revisions }
      : undefined;
  // The revisions before are left out. An Application that is Synced is reported at each new commit, and runs the same.
  const ran = typeof before === 'object' ? [before.fingerprint, live?.history?.id] : before;
  const wanted = typeof after === 'object' ? [after.fingerprint, after.revisions] : after;
  return {
    name,
    before: input(before),
    after: input(after),
    ...(typeof before === 'string' && { unknown: { side: 'before', cause: before } }),
    ...(typeof after === 'string' && { unknown: { side: 'after', cause: after } }),
    identity: [name, ran, wanted],
  };
}

/** Without the stored spec, only its fingerprint is known. The spec itself is then the generated one, or else the live one. */
function wantedBy(
  revisions: Revisions,
  { live, target, problem }: Member,
  state: AppState | undefined,
  stored: StoredSpec | undefined,
): Deployable {
  const found = stored ?? [target, live].find((one) => one !== undefined && one.fingerprint === state?.wantedSpec);
  if (!found) return problem ?? 'the set no longer generates the spec that the release has for it';
  const { spec, fingerprint } = found;
  const sourceKeys = trackedSources(spec).map(sourceKey);
  return { spec, fingerprint, revisions: revisionsFor({ sourceKeys }, revisions) };
}

/** Returns nothing for an Application that has never been synced, and was never seen in sync. */
function runs(member: Member, state: AppState | undefined): Deployable | undefined {
  const { live } = member;
  if (!live) return undefined;
  const { version, revisions } = deployedIn(live, stateOf(live, state)).whole;
  if (revisions.length === 0 && version !== FOREIGN_VERSION) return undefined;
  if (fingerprintIn(version ?? '') === live.fingerprint) return liveAt(live, revisions);
  // An earlier release may have given it a spec, and no sync.
  const previous = live.record.previous?.version;
  const isPrevious = previous !== undefined && sameRevisions(previous, versionOf('', revisions));
  const kept = isPrevious && (version === previous || live.record.spec !== undefined) && previousOf(member);
  if (kept) return kept;
  const { history } = live;
  if (history && fingerprintIn(history.version) === live.fingerprint) {
    return liveAt(live, revisionsOfVersion(history.version));
  }
  return 'it was last synced from other sources than those in its spec';
}

/** For an Application that the release has given a spec or a sync. */
function ranBefore(member: Member, state: AppState | undefined, synced: boolean): Deployable | undefined {
  const kept = previousOf(member);
  if (kept) return kept;
  if (!synced) return runs(member, state);
  const wasFirstSync = member.live?.record.sync?.history === -1 && !member.live.record.previous;
  return wasFirstSync ? undefined : 'what it ran before the release is no longer known';
}

function previousOf({ live, target }: Member): Deployable | undefined {
  const version = live?.record.previous?.version;
  const spec = live && previousSpecOf(live, target);
  if (!spec || version === undefined) return undefined;
  return { spec, fingerprint: fingerprintIn(version), revisions: revisionsOfVersion(version) };
}

function liveAt({ spec, fingerprint }: Observed, revisions: string[]): Deployable {
  return { spec, fingerprint, revisions };
}
