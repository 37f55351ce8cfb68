/**
 * `pinRevisions`: an Application's spec names exact revisions in place of branches, tags and version ranges. Those are kept in an
 * annotation. Everything else in the controller sees the spec as the set has it, so a pin changes no fingerprint.
 */
import type { ApplicationSpec, Source } from '../../api/application.ts';
import type { IgnoreRule } from '../../api/applicationset.ts';
import { isObject, parseJson } from '../../lib/json.ts';
import { sourcesIn } from './sources.ts';

const POINTS_AT_A_REVISION = /^\/spec(\/sources?(\/\d+)?(\/targetRevision)?)?$/;
const SELECTS_A_REVISION = /targetRevision|^\s*\.spec(\.sources?(\[[^\]]*\])?)?\s*$/;

/** The spec as it is written to the cluster. */
export function pinnedSpec(spec: ApplicationSpec, pins: string[] | undefined): ApplicationSpec {
  return pins ? withTargetRevisions(spec, pins) : spec;
}

export function pinnedAnnotation(spec: ApplicationSpec, pins: string[] | undefined): string | undefined {
  return (
    pins &&
    JSON.stringify(sourcesIn(spec).map(({ targetRevision }, index) => ({ targetRevision, revision: pins[index] })))
  );
}

/** Takes the pins out of a live spec. If someone has edited a `targetRevision` since, the spec is left as it is, and counts as edited. */
export function readPins(
  spec: ApplicationSpec,
  annotation: string | undefined,
): { spec: ApplicationSpec; pins?: string[] } {
  const entries = parseJson(annotation);
  if (!Array.isArray(entries) || spec.sourceHydrator) return { spec };
  const pins = sourcesIn(spec).map(({ targetRevision = '' }) => targetRevision);
  const tracked = entries.flatMap((entry, index) => {
    const { targetRevision = '', revision } = isObject(entry) ? entry : {};
    return revision && revision === pins[index] && typeof targetRevision === 'string' ? targetRevision : [];
  });
  const fits = pins.length > 0 && entries.length === pins.length && tracked.length === pins.length;
  return fits ? { spec: withTargetRevisions(spec, tracked), pins } : { spec };
}

export function withTargetRevisions<Holder extends Pick<ApplicationSpec, 'source' | 'sources'>>(
  holder: Holder,
  revisions: (string | undefined)[],
): Holder {
  const replaced = ({ targetRevision: _old, ...source }: Source, index: number): Source =>
    revisions[index] ? { ...source, targetRevision: revisions[index] } : source;
  if (holder.sources?.length) return { ...holder, sources: holder.sources.map(replaced) };
  return holder.source ? { ...holder, source: replaced(holder.source, 0) } : holder;
}

/** Completes "It is not pinned, since ...". */
export function whyNotPinned(
  name: string,
  spec: ApplicationSpec,
  set: { ignoreRules: IgnoreRule[]; mayUpdate: boolean },
): string | undefined {
  if (!set.mayUpdate) return 'applicationsSync allows no updates';
  if (spec.sourceHydrator) return "Argo CD's hydrator follows a branch";
  const ignored = set.ignoreRules.some(
    ({ name: only = name, jsonPointers = [], jqPathExpressions = [] }) =>
      [name, ''].includes(only) &&
      (jsonPointers.some((pointer) => POINTS_AT_A_REVISION.test(pointer)) ||
        jqPathExpressions.some((path) => SELECTS_A_REVISION.test(path))),
  );
  return ignored ? 'ignoreApplicationDifferences leaves targetRevision to another writer' : undefined;
}
