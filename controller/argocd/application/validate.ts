/** Which generated Applications must not be written, and why. */
import type { Application, ApplicationSpec } from '../../api/application.ts';
import { isLabelKey, isLabelValue, isSubdomain } from '../../lib/names.ts';
import type { Clusters } from '../clusters.ts';

export interface ProjectsAndClusters {
  hasProject(name: string): boolean;
  clusters: Clusters;
}

const NAME_RULE =
  "at most 253 lower-case letters, digits, '-' and '.', each part between a letter or digit at both ends";
const WORD_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at both ends";

/**
 * The first fault of each invalid Application, by name. If several Applications have the same name, all of them are
 * invalid.
 */
export function validateApplications(
  setName: string,
  applications: readonly Application[],
  argocd: ProjectsAndClusters,
): Map<string, string> {
  const faults = new Map<string, string>();
  const seen = new Set<string>();
  for (const application of applications) {
    const { name } = application.metadata;
    const duplicateIn = seen.has(name) ? setName : undefined;
    const fault = faultIn(application, { duplicateIn, ofSpec: specFault(application.spec, argocd) });
    seen.add(name);
    if (fault !== undefined) faults.set(name, fault);
  }
  return faults;
}

/** `duplicateIn` is the set that has generated the name before, and `ofSpec` the result of `specFault`. */
export function faultIn(
  { metadata: { name, labels } }: Application,
  { duplicateIn: set, ofSpec }: { duplicateIn?: string; ofSpec?: string },
): string | undefined {
  const duplicate =
    set === undefined ? undefined : `ApplicationSet ${set} contains applications with duplicate name: ${name}`;
  return nameFault(name) ?? duplicate ?? ofSpec ?? labelFault(labels ?? {});
}

function nameFault(name: string): string | undefined {
  if (!name) return 'metadata.name is empty';
  return isSubdomain(name) ? undefined : `metadata.name ${quote(name)} must be ${NAME_RULE}`;
}

export function specFault(spec: ApplicationSpec, argocd: ProjectsAndClusters): string | undefined {
  if (!spec.project) return 'spec.project is empty';
  if (!argocd.hasProject(spec.project)) {
    return `application references project ${spec.project} which does not exist`;
  }
  const cluster = argocd.clusters.resolve(spec.destination);
  return 'problem' in cluster ? `application destination spec is invalid: ${cluster.problem}` : undefined;
}

function labelFault(labels: Record<string, unknown>): string | undefined {
  for (const [key, value] of Object.entries(labels)) {
    if (!isLabelKey(key)) {
      return `metadata.labels: the key ${quote(key)} must be an optional DNS name and '/', then ${WORD_RULE}`;
    }
    if (typeof value !== 'string') return `metadata.labels[${quote(key)}] must be a string`;
    if (!isLabelValue(value)) {
      return `metadata.labels[${quote(key)}]: the value ${quote(value)} must be ${WORD_RULE}`;
    }
  }
  return undefined;
}

function quote(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}…` : text);
}
