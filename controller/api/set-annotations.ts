/** Recognises the annotations that a person meant to put on a set, and that have no effect as they are written. */
import { nearest } from '../lib/spelling.ts';
import type { ApplicationSet } from './applicationset.ts';
import { POLICY_ANNOTATION } from './policy.ts';
import { DELETION_THRESHOLD_ANNOTATION, MANAGED_ANNOTATION } from './rollout.ts';

const ANNOTATIONS = [POLICY_ANNOTATION, MANAGED_ANNOTATION, DELETION_THRESHOLD_ANNOTATION];

/** The annotation that `key` is probably a typo of. */
export function annotationMeantBy(key: string): string | undefined {
  if (ANNOTATIONS.includes(key)) return undefined;
  const word = /^rollingsync.*(policy|managed)$/i.exec(key)?.[1]?.toLowerCase();
  return ANNOTATIONS.find((known) => known.endsWith(`/${word}`)) ?? nearest(key, ANNOTATIONS);
}

/** For a set that lacks `annotation`: a sentence on where the set has it misspelt or misplaced. */
export function mistakeIn({ metadata, spec }: ApplicationSet, annotation: string): string | undefined {
  const { annotations = {} } = metadata;
  if (annotation in annotations) return undefined;
  const typo = Object.keys(annotations).find((key) => annotationMeantBy(key) === annotation);
  if (typo !== undefined) return `The set has the annotation ${JSON.stringify(typo)}; did you mean "${annotation}"?`;
  // The set may not have been validated yet.
  const template = (spec as Partial<ApplicationSet['spec']> | undefined)?.template?.metadata;
  const places = {
    'metadata.labels': metadata.labels,
    'spec.template.metadata.annotations': template?.annotations,
    'spec.template.metadata.labels': template?.labels,
  };
  const [place] = Object.entries(places).find(([, map]) => map?.[annotation] !== undefined) ?? [];
  return place && `The set has ${annotation} in ${place}, but it belongs in metadata.annotations.`;
}
