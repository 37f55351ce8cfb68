/** Finds a step's stored diff, and makes sure that it is the one for the release and the Applications that a view shows. */
import { DIFFS, KEPT_RELEASES, storesDiff, type RolloutDiff } from '../../api/diff.ts';
import { rolloutRefOf } from '../../api/lane.ts';
import { diffNameOf } from '../../api/names.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { hasFinished, isOfRelease } from '../../reconcile/diffs/subject.ts';
import type { DiffLookup, MissingDiff, ReleaseView, SetView, StepView } from './model.ts';
import { inFlight, isPipelined } from './releases.ts';

const CRD = `${DIFFS.plural}.${DIFFS.group}`;

export async function findStoredDiff(
  api: KubeApi,
  view: SetView,
  release: ReleaseView,
  stepView: StepView,
): Promise<DiffLookup> {
  const { namespace } = view;
  const { step, gates, members } = stepView;
  const missing = (reason: MissingDiff['reason'], message: string): MissingDiff => ({ step, reason, message });
  if (!storesDiff(gates)) {
    return missing('NotStored', `No diff is stored for step ${step}, since no policy sets "diff: true" for it.`);
  }
  const name = diffNameOf(rolloutRefOf(view).name, release.id, step);
  let stored: RolloutDiff | undefined;
  try {
    // Unlike a `get`, a list tells a missing object from a missing CRD.
    [stored] = await api.list<RolloutDiff>({ resource: DIFFS, namespace, fieldSelector: `metadata.name=${name}` });
  } catch (error) {
    if (hasStatus(error, 404))
      return missing('NoCRD', `The cluster lacks the CRD ${CRD}, so no diff is stored. Apply this version's CRDs.`);
    if (!hasStatus(error, 403)) throw error;
    const remedy = `Have the ClusterRole rollingsync-diff-reader bound to you in namespace ${namespace}.`;
    return missing('Forbidden', `You may not read diffs (${CRD}). ${remedy}`);
  }

  const isCurrent = inFlight(view).some(({ id }) => id === release.id);
  if (stored && isOfRelease(stored.spec, release)) {
    const shown = { ...stored.diff, step, source: 'Stored' } as const;
    if (!isCurrent || stored.spec.members === members) return shown;
    const waits = view.applications.some((one) => one.step === step && one.state === 'Waiting');
    if (hasFinished(release, step) && !waits) return { ...shown, earlierMembers: true };
  }
  if (!isCurrent) {
    const why =
      view.history.indexOf(release) < KEPT_RELEASES - 1
        ? 'None had been stored when the release was replaced.'
        : `Only those of the last ${KEPT_RELEASES} releases are.`;
    return missing('NotKept', `The diff of release ${release.id} for step ${step} is not kept. ${why}`);
  }
  if (isPipelined(view) && ![stepView.onRelease, stepView.queued?.[0]].includes(release.id)) {
    const why = 'A diff is made when a step is offered a release';
    return missing(
      'NotOffered',
      `No diff of release ${release.id} is stored for step ${step}, which has or is offered release ${stepView.onRelease}. ${why}.`,
    );
  }
  const warning = view.warnings.find(({ reason }) => reason === 'DiffNotStored');
  if (warning) return missing('DiffNotStored', warning.message);
  return missing('Pending', `The diff of release ${release.id} for step ${step} ${whyPending(view)}`);
}

function whyPending({ unattended, phase, reason }: SetView): string {
  if (unattended) return `is not stored yet. ${unattended.message}`;
  const blocked = phase === 'Halted' && ['GenerationFailed', 'InvalidPolicy', 'ReconcileFailed'].includes(reason);
  return blocked ? `is not made while the rollout is halted with ${reason}.` : 'is still being made.';
}
