/**
 * Finds the changes that we hold back on a set. The stock controller knows none of our state, so it would apply them.
 */
import type { ApplicationSet } from '../../api/applicationset.ts';
import { guardedSetOf } from '../../api/deletion-guard.ts';
import type { LaneRollout } from '../../api/lane.ts';
import type { ApplicationSetRollout, Release, RolloutSpec, Signature } from '../../api/rollout.ts';
import { ledgerOf } from '../../api/stored/lists.ts';
import { formatList } from '../../lib/text.ts';
import { isOptedIn } from '../../reconcile/world/sharing.ts';
import { isLeftAlone, passedVersion } from '../../rollout/application/state.ts';
import { releaseOfStep, releasesInFlight } from '../../rollout/release/in-flight.ts';
import { activeReleaseOf, shortRevision, stopOf, wantedVersion } from '../../rollout/release/release.ts';
import { pendingRequests } from '../../rollout/release/requests.ts';
import type { Member } from '../../rollout/topology/member.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Examination } from '../../runtime/takeover/examiner.ts';
import type { HandbackReport, HeldBack } from '../../runtime/takeover/report.ts';
import { changeOf } from '../../runtime/takeover/takeover.ts';
import { lanesByApplication } from '../lookup/lanes.ts';

const CREATE_ONLY =
  'Remove spec.syncPolicy.applicationsSync: create-only as you hand the set back, or nothing updates or syncs its Applications.';

const GUARDED =
  'The ApplicationSetRollout is a second owner of the Applications, so deleting the set would leave them. Once this controller has let go of the set, delete the ApplicationSetRollout; that deletes no Application while the set exists.';

const NO_ROLLOUT =
  'This controller has written the Applications, but there is no ApplicationSetRollout, so a pause, a hold or an unfinished release would not show here. Check that its CRD is installed.';

const STEPS_IN_POLICY =
  "The set's steps are in its RolloutPolicy, which the stock controller doesn't read, so every change would go to all Applications at once. Copy them into the set, from the policy or from status.policySteps of its ApplicationSetRollout.";

const LANES =
  'The stock controller knows no lanes. All Applications would share one line of steps, so a failure in one lane would stop the others.';

const PREREQUISITES =
  'The stock controller knows no prerequisites, so an Application could be created or synced before those that it requires. Put them into earlier steps.';

const LANES_UNREAD = "You may not list lanerollouts, so the lanes' releases, pauses and holds are unchecked.";

const USES_TPL = 'The set calls tpl, which a stock controller before 3.6 lacks. That one would stop updating the set.';

/** `lanes` is absent if the set has lanes that could not be read. */
export function judgeHandback(
  examination: Examination,
  rollout: ApplicationSetRollout | undefined,
  lanes: LaneRollout[] | undefined,
): HandbackReport {
  const { set, config, diff, policy } = examination;
  const { namespace = '', name } = set.metadata;
  const members = diff?.members.list().filter(({ step }) => step !== UNSELECTED) ?? [];
  const held = [
    ...heldSpecs(members),
    ...heldRevisions(members, rollout),
    ...pins(members),
    ...heldDeletions(examination),
    ...controlsInForce(rollout),
    ...heldInLanes(members, lanes ?? []),
    ...gates(examination, rollout),
    ...(config.policySteps ? heldBackFor('Policy', members, STEPS_IN_POLICY) : []),
  ];
  // An Application that can't be generated can't be compared, so any of these problems may hide a spec that we hold
  // back.
  const problems = [
    ...config.problems,
    ...(lanes ? [] : [LANES_UNREAD]),
    ...(diff?.errors ?? []).map(({ message }) => message),
    ...(diff?.invalid.list() ?? []).map((member) => `Application ${member.name}: ${member.problem ?? ''}`),
  ];
  const verdict = problems.length > 0 ? 'Unknown' : held.length > 0 ? 'Unsafe' : 'Safe';
  const warnings = [
    ...warningsOn(set, rollout, members),
    ...((policy?.spec?.lanes ?? rollout?.status?.lanes) ? [LANES] : []),
    ...(policy?.spec?.prerequisites?.length ? [PREREQUISITES] : []),
  ];
  return { namespace, name, verdict, held, problems, warnings };
}

function heldInLanes(members: Member[], lanes: LaneRollout[]): HeldBack[] {
  const laneOf = lanesByApplication(lanes);
  const own = new Map(lanes.map(({ spec }): [string, Member[]] => [spec.lane, []]));
  for (const member of members) own.get(laneOf.get(member.name) ?? '')?.push(member);
  return lanes.flatMap((rollout) => {
    const { lane } = rollout.spec;
    const held = [...heldRevisions(own.get(lane) ?? [], rollout), ...controlsInForce(rollout)];
    return held.map((one) => ({ ...one, lane, message: `Lane ${lane}: ${one.message}` }));
  });
}

function warningsOn(set: ApplicationSet, rollout: ApplicationSetRollout | undefined, members: Member[]): string[] {
  const shared = isOptedIn(set) && set.spec.syncPolicy?.applicationsSync === 'create-only';
  const callsTpl = set.spec.goTemplate === true && /(\{\{-?|[(|=])\s*tpl\s/.test(JSON.stringify(set.spec));
  return [
    ...(shared ? [CREATE_ONLY] : []),
    ...(rollout && guardedSetOf(rollout) ? [GUARDED] : []),
    ...(!rollout && members.some(({ live }) => live?.hasRecord) ? [NO_ROLLOUT] : []),
    ...(callsTpl ? [USES_TPL] : []),
  ];
}

function heldBackFor(kind: HeldBack['kind'], applications: { name: string }[], message: string): HeldBack[] {
  return applications.length > 0 ? [{ kind, message, applications: applications.map(({ name }) => name).sort() }] : [];
}

function heldSpecs(members: Member[]): HeldBack[] {
  const waiting = members.filter(({ live, target }) => live && target && live.fingerprint !== target.fingerprint);
  const fields = new Set(waiting.flatMap((member) => changeOf(member)?.fields ?? []));
  return heldBackFor('Spec', waiting, `A held spec would be written at once (${[...fields].join(', ')}).`);
}

function heldRevisions(members: Member[], rollout: ApplicationSetRollout | undefined): HeldBack[] {
  const { status } = rollout ?? {};
  const { release: newest } = status ?? {};
  if (!status || !newest) return [];
  const ledger = ledgerOf(status);
  const byHand: Member[] = [];
  const behind = new Map<Release, Member[]>();
  for (const member of members) {
    if (!member.target) continue;
    const release: Release = releaseOfStep(status, member.step) ?? newest;
    const wanted = wantedVersion(member.target, activeReleaseOf(release).revisions);
    const state = ledger?.get(member.name);
    const hasPassed = state !== undefined && passedVersion(state) === wanted;
    if (!hasPassed && state && isLeftAlone(state, wanted)) byHand.push(member);
    else if ((!hasPassed || release !== newest) && !behind.get(release)?.push(member)) behind.set(release, [member]);
  }
  const why = ({ id }: Release): string =>
    id === newest.id
      ? `Release ${id} is not passed everywhere. The rest`
      : `Some steps are on release ${id}, and have yet to take release ${newest.id}. They`;
  return [
    ...[...behind].flatMap(([release, applications]) =>
      heldBackFor(
        'Revision',
        applications,
        `${why(release)} would be synced to the newest revision, as the stock controller judges the steps.`,
      ),
    ),
    ...heldBackFor('SyncedByHand', byHand, 'A sync by hand would be overwritten.'),
  ];
}

function pins(members: Member[]): HeldBack[] {
  const pinned = members.filter(({ live }) => live?.pinnedTo);
  const revisions = new Set(pinned.flatMap(({ live }) => live?.pinnedTo?.map(shortRevision) ?? []));
  const message = `Applications that are pinned to ${formatList([...revisions])} would follow their branches and version ranges again.`;
  return heldBackFor('Pin', pinned, message);
}

function heldDeletions({ set, config, world, diff }: Examination): HeldBack[] {
  const dropped = new Set(config.mayDelete ? diff?.dropped : []);
  // If generation failed, only the deletion annotation shows which deletions we hold back.
  const partial = !diff || diff.errors.length > 0;
  const toDelete = world.applications
    .childrenOf(set)
    .list()
    .filter((live) => !live.deleting && (dropped.has(live) || (partial && live.deletionMark !== undefined)));
  return heldBackFor('Deletion', toDelete, 'Applications that are no longer generated would be deleted at once.');
}

function controlsInForce({ spec = {}, status }: Partial<ApplicationSetRollout> = {}): HeldBack[] {
  const held: HeldBack[] = [];
  if (spec.paused) held.push({ kind: 'Pause', message: 'The pause would end.', applications: [] });
  for (const hold of spec.holds ?? []) {
    const { application, cluster = '' } = hold;
    const message = `The hold on ${application ?? `cluster ${cluster}`}${signed(hold)} would end.`;
    held.push({ kind: 'Hold', message, applications: application ? [application] : [] });
  }
  return [...held, ...releasesInFlight(status ?? {}).flatMap((release) => abortOrRollback(spec, release))];
}

/** The abort or rollback in force. A request counts even if no controller has been running to carry it out. */
function abortOrRollback(spec: RolloutSpec, release: Release): HeldBack[] {
  const asked = pendingRequests(spec, release).map((request) => ({ ...request, at: '' }));
  const stopAction = stopOf({ ...release, actions: [...(release.actions ?? []), ...asked] });
  if (!stopAction) return [];
  const kind = stopAction.action === 'Abort' ? 'Abort' : 'Rollback';
  const message = `The ${kind.toLowerCase()} of release ${release.id}${signed(stopAction)} would be undone.`;
  return [{ kind, message, applications: [] }];
}

function signed({ by, reason }: Signature): string {
  const parts = [by, reason].filter(Boolean);
  return parts.length > 0 ? ` (${parts.join(': ')})` : '';
}

function gates({ policy }: Examination, rollout: ApplicationSetRollout | undefined): HeldBack[] {
  const name = policy?.name ?? rollout?.status?.policy;
  if (!name) return [];
  return [{ kind: 'Policy', message: `Nothing in the RolloutPolicy ${name} would apply any more.`, applications: [] }];
}
