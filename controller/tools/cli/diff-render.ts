/** Renders a release's diffs in the command, with the controller's own code, for steps that have none stored. */
import type { Command } from 'commander';
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { rolloutRefOf, type LaneRollout } from '../../api/lane.ts';
import type { RolloutStatus, StoredRelease } from '../../api/rollout.ts';
import { changedStatus, LIST_FIELDS } from '../../api/stored/lists.ts';
import { ownClusterOnly } from '../../argocd/manifests/capabilities.ts';
import { Renderer } from '../../argocd/manifests/renderer.ts';
import { hasStatus } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { readDocument } from '../../kube/discovery.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { ReleaseFacts } from '../../reconcile/diffs/release-changes.ts';
import { renderStep } from '../../reconcile/diffs/render-step.ts';
import { SnapshotStore } from '../../reconcile/releases/store.ts';
import type { World } from '../../reconcile/world/world.ts';
import { releaseInFlight, releaseOfStep, storedRelease } from '../../rollout/release/in-flight.ts';
import type { Member } from '../../rollout/topology/member.ts';
import { setConfigOf } from '../../rollout/topology/set-config.ts';
import { stepOf, withPolicySteps } from '../../rollout/topology/steps.ts';
import { repoServerOptionsOf } from '../../runtime/generator-sources.ts';
import { Examiner } from '../../runtime/takeover/examiner.ts';
import { createLog } from '../../runtime/telemetry/logger.ts';
import { RepoServerCalls } from '../check/repo-server.ts';
import { readSettings } from '../check/settings.ts';
import { takeSnapshot } from '../check/snapshot.ts';
import { withPieces } from '../lookup/pieces.ts';
import { ledgerIn, standingsIn } from '../lookup/standings.ts';
import type { ReleaseView, SetView, ShownDiff } from '../view/model.ts';
import { isPipelined } from '../view/releases.ts';
import { complain } from './output.ts';

const NO_SECRETS = "You may not list Argo CD's Secrets, so the repo-server gets no credentials for the repositories.";

export async function renderSteps(
  given: Connection,
  command: Command,
  { view, release: shown }: { view: SetView; release: ReleaseView },
  steps: number[],
): Promise<ShownDiff[]> {
  const { namespace, name } = view;
  const { connection, parameters = {}, env, options } = await readSettings(given, command, process.env);
  const set = await connection.get<ApplicationSet>({ resource: APPLICATION_SETS, namespace, name });
  if (!set) throw new Error(`${name} was deleted`);
  const snapshot = await takeSnapshot({
    ...{ connection, env, parameters, sets: [set], withRollouts: true },
    options: { ...options, defaultPolicy: view.policy },
    repoServer: new RepoServerCalls(options.repoServer),
    log: createLog({ level: 'error', format: 'text' }),
  });
  if (snapshot.notes.length > 0) complain('warning', NO_SECRETS);
  const renderer = new Renderer({
    repoServer: repoServerOptionsOf(options, env),
    argo: snapshot.argo,
    readDestination: ownClusterOnly(snapshot.argo().secrets, (path) => readDocument(connection, path)),
  });
  try {
    const whole = snapshot.world.rollouts.get(namespace, name);
    const own = view.lane === undefined ? whole : await connection.get<LaneRollout>(rolloutRefOf(view));
    const { status } = (await withPieces(connection, own, LIST_FIELDS)) ?? {};
    const release = status && releaseInFlight(status, shown.id);
    if (!status || release?.startedAt !== shown.startedAt)
      throw new Error(`a newer release of ${name} has just begun; run the command again`);
    const specs = isPipelined(view)
      ? await storedSpecs(connection, view, storedRelease(status, release.id))
      : undefined;
    // The ledger tells each Application's spec only for the release that its step is on.
    if (!specs && steps.some((step) => releaseOfStep(status, step) !== release))
      throw new Error(`the specs of release ${release.id} can't be read. That needs "get" on releasesnapshots`);
    const { policySteps } = whole?.status ?? {};
    const facts = {
      ...(await factsOf(snapshot.world, set, changedStatus(status, { release, policySteps }), view)),
      specs,
    };
    const diffs: ShownDiff[] = [];
    for (const step of steps)
      diffs.push({ ...(await renderStep(renderer, facts, step)).diff, step, source: 'Rendered' });
    return diffs;
  } finally {
    await Promise.all([renderer.close(), snapshot.close()]);
  }
}

async function storedSpecs(
  connection: Connection,
  set: SetView,
  stored: StoredRelease | undefined,
): Promise<ReleaseFacts['specs']> {
  try {
    return stored && (await new SnapshotStore(connection, rolloutRefOf(set)).read([stored.snapshot]))[0]?.specs;
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

/** The status says which Applications each step has. The generators run only if one of them lacks the release's spec. */
async function factsOf(
  world: World,
  set: ApplicationSet,
  status: RolloutStatus & Pick<ReleaseFacts, 'release'>,
  { namespace, applications }: SetView,
): Promise<ReleaseFacts> {
  const { release } = status;
  const ledger = ledgerIn(status);
  await world.applications.load(set, []);
  const lives = world.applications.childrenOf(set);
  const placed = [...standingsIn(status).values()].map(({ name, step }): Member => ({
    name,
    step,
    live: lives.get(name),
  }));
  const lacksSpec = placed.some(({ name, live }) => !live || live.fingerprint !== ledger.get(name)?.wantedSpec);
  const generate = lacksSpec ? await generatedBy(world, set, release) : undefined;
  const { mayDelete, steps } = setConfigOf(withPolicySteps(set, status.policySteps), world.settings);
  const dropped = applications.flatMap(
    ({ name, state }) => (mayDelete && state === 'Dropped' && lives.get(name)) || [],
  );
  return {
    ...{ namespace, release, ledger },
    members: SortedMap.from(placed.map((member) => [member.name, { ...member, ...generate?.(member.name) }])),
    dropped: dropped.map((live) => ({ name: live.name, step: stepOf(steps, live.metadata.labels), live })),
  };
}

async function generatedBy(
  world: World,
  set: ApplicationSet,
  { generatorSources }: ReleaseFacts['release'],
): Promise<(name: string) => Pick<Member, 'target' | 'problem'>> {
  const examiner = new Examiner(world);
  examiner.generators.freezeAt(generatorSources);
  const { diff, obstacles } = await examiner.examine(set);
  return (name) => {
    const { target, problem = diff ? diff.errors[0]?.message : obstacles[0] } = diff?.members.get(name) ?? {};
    return { target, problem };
  };
}
