/** The writes that bring an Application in line with its set, and wait for no stage. */
import {
  DELETION_ANNOTATION,
  PREVIEW_ANNOTATION,
  PREVIOUS_SPEC_ANNOTATION,
  RECORD_ANNOTATION,
  RESTORED_ANNOTATION,
} from '../../api/rollout.ts';
import { hasRoomForPreviousSpec } from '../../argocd/application/annotations.ts';
import { isAutomated } from '../../argocd/application/automated.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { differenceOf, disableAutoSyncPatch, type Target, type WriteRules } from '../../argocd/application/target.ts';
import { annotating, withAnnotations, type Write } from '../../argocd/application/writes.ts';
import type { Member } from '../../rollout/topology/member.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Entry } from './entries.ts';

export function writeFor(member: Member, entry: Entry, rules: WriteRules): Write | undefined {
  const { live, target } = member;
  return (
    annotationWrite(live, entry) ?? (target ? targetWrite(member, target, entry, rules) : disableAutoSync(live, rules))
  );
}

function targetWrite(
  { live, step }: Member,
  target: Target,
  { desired, preview }: Entry,
  rules: WriteRules,
): Write | undefined {
  if (!live) {
    const annotations = { ...target.metadata.annotations, ...(preview && { [PREVIEW_ANNOTATION]: 'true' }) };
    const metadata = {
      name: desired.metadata.name,
      namespace: desired.metadata.namespace,
      ...target.metadata,
      annotations,
    };
    const { operation: _requested, ...rest } = desired;
    return { kind: 'create', application: { ...(rules.rolling ? rest : desired), metadata, spec: target.spec } };
  }
  if (live.deleting) return undefined;
  const ungated = step === UNSELECTED && (live.fingerprint !== target.fingerprint || live.pinnedTo !== undefined);
  const patch = ungated ? differenceOf(live, target.metadata, target.spec) : target.patch;
  if (patch) {
    const fits =
      live.previousSpec === undefined || hasRoomForPreviousSpec(live.previousSpec, target.metadata.annotations);
    return {
      kind: 'update',
      live,
      patch: fits ? patch : withAnnotations(patch, { [PREVIOUS_SPEC_ANNOTATION]: null }),
    };
  }
  const stale = live.hasRecord && !rules.rolling;
  return stale
    ? { kind: 'mark', live, patch: annotating({ [RECORD_ANNOTATION]: null, [PREVIOUS_SPEC_ANNOTATION]: null }) }
    : undefined;
}

export function disableAutoSync(live: Observed | undefined, rules: WriteRules): Write | undefined {
  if (!live || live.deleting || !rules.rolling || !isAutomated(live.spec)) return undefined;
  const patch = disableAutoSyncPatch(live, rules.supportsAutomatedEnabled);
  return patch && { kind: 'update', live, patch };
}

/**
 * The write that brings our annotations on a generated Application up to date. If the Application was marked for
 * deletion and is generated again, the mark is removed, and with it any confirmation of the deletion.
 */
function annotationWrite(live: Observed | undefined, { preview }: Entry): Write | undefined {
  if (!live || live.deleting || (live.deletionMark === undefined && live.preview === preview)) return undefined;
  const restored = live.deletionMark !== undefined && {
    [DELETION_ANNOTATION]: null,
    [RESTORED_ANNOTATION]: String(live.restored + 1),
  };
  const previewMark = live.preview !== preview && { [PREVIEW_ANNOTATION]: preview ? 'true' : null };
  return { kind: 'mark', live, patch: annotating({ ...restored, ...previewMark }) };
}
