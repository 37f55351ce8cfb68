/** The message that goes with an Application's reason: the cause, and the way out. No decision reads these words back. */
import { resourceName } from '../../api/application.ts';
import type { ApplicationReason } from '../../api/rollout.ts';
import { degradedSentence } from '../../argocd/application/degraded.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { isClusterUnreachable, withoutWrappers } from '../../argocd/application/unreachable.ts';
import { revisionsOfVersion } from '../../argocd/application/version.ts';
import { formatList } from '../../lib/text.ts';
import type { App } from '../application/app.ts';
import { shortRevision, timestamp } from '../release/release.ts';
import type { Wait } from '../stage/context.ts';
import { reasonInTurn, whyNotCompared } from './app-status.ts';

const PLAIN = {
  Passed: 'has passed the release.',
  Unselected: 'is in no step, so it is never synced.',
  EarlierStep: 'waits for the rollout to reach it.',
  EarlierWave: 'waits until the earlier waves of its step have passed, with their soak and checks.',
  Stopped: 'gets nothing more of the release, which has stopped.',
  MaxUpdate: 'waits for a free slot under maxUpdate.',
  BrokenFirst: 'waits until the Applications of its step that an earlier release broke have passed this one.',
  RollbackQueued: 'waits for its turn in the rollback, which takes the last step first.',
  GenerationFailed: "is left as it is while the set's generators or template fail.",
  Creating: 'does not exist yet.',
  Comparing: "waits for Argo CD's application controller to compare it with the release.",
  Hydrating: "waits for Argo CD to hydrate it from the release's commit and compare it.",
  Rendering: "waits for Argo CD's repo-server to render manifests, which decide whether and how it is synced.",
  Deleting: 'is being deleted, and is created again once its finalizers are done.',
  Suspended: 'is Suspended, as in a paused canary. Resume or promote its workload.',
  Approval: 'waits for a person to approve the release for its step, with "rollingsync approve".',
  Prerequisite: 'waits for an Application that it requires.',
  PrerequisiteFailed: 'requires an Application that has failed.',
  Paused: 'waits, since the rollout is paused, for "rollingsync resume".',
  Soaking: "has passed, and waits for its step's soak and checks.",
  Recreating: 'has resources with immutable fields, which are being recreated.',
  Skipped: 'is skipped, and gets nothing more of this release.',
  Held: 'is held: it is neither touched nor waited for until "rollingsync unhold".',
  Tolerated: "has failed, which its step's maxFailures tolerates.",
  Promoted: 'has been promoted, and has the release ahead of its turn.',
  RolledBack: 'is back at what it ran before the release.',
  WouldPruneAll:
    'would lose every resource, so nothing is pruned. Restore its manifests, or set syncPolicy.automated.allowEmpty.',
} satisfies Partial<Record<ApplicationReason, string>>;

/** The reasons whose message `detail` makes from the live Application. */
type Detailed = Exclude<
  ApplicationReason,
  keyof typeof PLAIN | 'Degraded' | 'Dependency' | 'SourceUnresolved' | 'InvalidApplication'
>;

function isPlain(reason: ApplicationReason): reason is keyof typeof PLAIN {
  return reason in PLAIN;
}

/** For the reason of a rollback, after which it is too late for the advice. */
export function withoutAdvice(message: string): string {
  return message.replace(/ Push a fix.*/s, '');
}

/** A sentence that starts with the Application's name. */
export function explain(app: App, reason: ApplicationReason, wait?: Wait): string {
  const { name, live, problem = '' } = app.member;
  if (wait?.on === 'dependency') return `${name} waits for another set: ${wait.why}.`;
  if (reason === 'Prerequisite' && wait?.on === 'prerequisite') return `${name} requires ${wait.why}.`;
  if (app.failedPrerequisite !== undefined && (reason === 'PrerequisiteFailed' || reason === 'Tolerated')) {
    const tolerated = reason === 'Tolerated' ? "Its step's maxFailures tolerates that, and it" : 'It';
    return `${name} requires ${app.failedPrerequisite.why}. ${tolerated} catches up once that is mended.`;
  }
  if (reason === 'Dependency') return `${name} waits for another set.`;
  if (wait?.on === 'comparison' && live && reason !== 'Overdue' && reason !== 'Hydrating') {
    const cause = whyNotCompared(live);
    if (isClusterUnreachable(cause)) return `${name} ${unreachable(live, cause)}`;
    const remedy = 'Check that the application controller, or the shard that has its cluster, is running';
    return `${name} gets no comparison from Argo CD${cause ? `: ${cause}` : `. ${remedy}`}. Or go on with "rollingsync skip".`;
  }
  if (reason === 'SourceUnresolved') return `${name} has a source that can't be pinned: ${problem}. It is tried again.`;
  if (reason === 'Degraded')
    return `${degradedSentence(name, live?.degradedBy)} Push a fix or a revert; the rollout also goes on if it turns Healthy.`;
  if (isPlain(reason)) return `${name} ${PLAIN[reason]}`;
  if (live && reason !== 'InvalidApplication') return `${name} ${detail(app, live, reason, wait)}`;
  return `${name} is invalid: ${problem}. Correct the set, or what it refers to.`;
}

function detail(app: App, live: Observed, reason: Detailed, wait: Wait | undefined): string {
  const { operation, comparison } = live;
  switch (reason) {
    case 'Syncing':
      return syncing(live);
    case 'SyncFailed':
      return isClusterUnreachable(operation?.message) ? unreachable(live, operation?.message) : failure(app, live);
    case 'Overdue': {
      const late = { ...app, overdue: undefined };
      const cause = explain(late, reasonInTurn(late, wait), wait);
      return `has missed its deadline of ${app.overdue ?? ''}: ${cause} The rollout goes on if it passes, or after "rollingsync skip".`;
    }
    case 'Restarting':
      return `restarts the workloads that use its changed configuration${app.restart ? `: ${app.restart.message}` : ''}.`;
    case 'RestartFailed':
      return `can't restart the workloads that use its changed configuration: ${app.restart?.message ?? ''}. It is tried again.`;
    case 'SyncWindow':
      return window(wait);
    case 'ManualSync':
      return `waits to be synced by hand, since its step has maxUpdate 0, or for "rollingsync approve": ${syncCommand(app, live)}`;
    case 'SyncedByHand':
      return (
        'was synced by hand to something other than the release, and is left alone until a newer release reaches it. ' +
        `To bring it back now: ${wayBack(app, live)}`
      );
    case 'OutOfSync':
      return (
        `stays OutOfSync though it has the release: ${formatList(comparison.differing.map(resourceName)) || 'something'} ` +
        "differs. Undo the change, or add the field to ignoreDifferences in the set's template. " +
        'A RolloutPolicy can ignore restarts (drift.ignoreRestarts) or accept the resource (drift.acceptOutOfSync).'
      );
    case 'ComparisonFailed':
      if (isClusterUnreachable(comparison.error)) return unreachable(live, comparison.error);
      return (
        `can't be compared with the release: ${comparison.error ?? mismatch(live)}. ` +
        'Mend its source or destination; the comparison is tried again.'
      );
    case 'Progressing':
      return `is ${live.health || 'Unknown'}, and passes when it turns Healthy.`;
  }
}

function syncing({ name, namespace, operation }: Observed): string {
  const head = operation?.running && operation.message ? `is syncing: ${operation.message}.` : 'is syncing.';
  if (!operation?.running || !operation.byHand) return head;
  return `${head} rollingsync never ends a sync by hand. If it is stuck: argocd app terminate-op ${namespace}/${name}`;
}

function unreachable({ spec: { destination } }: Observed, cause = ''): string {
  return (
    `is on the cluster ${destination?.name || destination?.server}, which Argo CD can't reach: ${withoutWrappers(cause)}. ` +
    'The rollout goes on once the cluster is back. To go on without the cluster until then, use "rollingsync hold --cluster".'
  );
}

function mismatch({ comparison, spec }: Observed): string {
  const named = `Argo CD keeps reporting ${comparison.pins.map(shortRevision).join(', ') || 'no revision'}`;
  return spec.sourceHydrator ? `${named}, which is not the commit hydrated from the release` : named;
}

function failure(app: App, live: Observed): string {
  const { operation } = live;
  if (!operation?.failing) {
    return `has no successful full sync of the release. Push a fix, or sync it again: ${syncCommand(app, live)}`;
  }
  const head = `failed to sync${operation.running ? ' and is being retried' : ''}: ${operation.message}.`;
  if (operation.immutable) {
    const annotation = 'argocd.argoproj.io/sync-options: Replace=true,Force=true';
    return `${head} Revert the change. To have such resources recreated, list every kind in a RolloutPolicy's recreate.kinds, or annotate them with "${annotation}".`;
  }
  return `${head} Push a fix or a revert${operation.running ? '.' : `, or sync it again: ${syncCommand(app, live)}`}`;
}

function window(wait: Wait | undefined): string {
  if (wait?.on !== 'syncWindow') return 'has an operation that waits for a sync window of its AppProject to open.';
  const when =
    wait.opensAt === undefined ? "once the AppProject's syncWindows allow it" : `at ${timestamp(wait.opensAt)}`;
  return `waits for a sync window: ${wait.why}. It goes on ${when}.`;
}

/** A sync by hand would deploy the spec that the Application has now. */
function wayBack(app: App, live: Observed): string {
  const hasSpec = live.fingerprint === app.goal?.fingerprint;
  return hasSpec ? syncCommand(app, live) : `"rollingsync promote", which also gives it the release's spec.`;
}

function syncCommand({ goal }: App, { name, namespace, spec }: Observed): string {
  const revisions = revisionsOfVersion(goal?.version ?? '').map((revision) => revision.replace(/[^\w.:+-]/g, '?'));
  const pins = spec.sources?.length
    ? revisions.map((revision, index) => ` --revisions ${revision} --source-positions ${index + 1}`)
    : revisions.map((revision) => ` --revision ${revision}`);
  return `argocd app sync ${namespace}/${name}${spec.sourceHydrator ? '' : pins.join('')}`;
}
