/**
 * The annotations that configure Stakater's Reloader, and the traces that Reloader leaves on a workload that it
 * restarts.
 */
import type { ResourceRef } from '../../api/application.ts';
import type { Config, PodTemplate, Workload } from './workload.ts';
import { re2 } from '../../lib/on-demand.ts';

const DOMAIN = 'reloader.stakater.com';
export const RELOADED_FROM = `${DOMAIN}/last-reloaded-from`;
export const RELOADER_VARIABLE_PREFIX = 'STAKATER_';

export interface ReloaderSettings {
  /** The workload names the ConfigMap or Secret, whether or not its pods refer to it. */
  named: boolean;
  /** The workload asks for a restart if its pods refer to the ConfigMap or Secret. */
  automatic: boolean;
  excluded: boolean;
}

export function reloaderSettingsOf(
  workload: Workload,
  template: PodTemplate,
  ref: ResourceRef,
  config?: Config,
): ReloaderSettings {
  const kind = ref.kind.toLowerCase();
  const ofWorkload = (key: string): string =>
    workload.metadata.annotations?.[key] ?? template.metadata?.annotations?.[key] ?? '';
  const ofConfig = (key: string): string => config?.metadata.annotations?.[key] ?? '';
  const searched = isTrue(ofWorkload(`${DOMAIN}/search`)) && isTrue(ofConfig(`${DOMAIN}/match`));
  return {
    named: listed(ofWorkload(`${kind}.${DOMAIN}/reload`)).some((pattern) => matches(pattern, ref.name)),
    automatic: searched || isTrue(ofWorkload(`${DOMAIN}/auto`)) || isTrue(ofWorkload(`${kind}.${DOMAIN}/auto`)),
    excluded:
      isTrue(ofConfig(`${DOMAIN}/ignore`)) ||
      listed(ofWorkload(`${kind}s.exclude.${DOMAIN}/reload`)).includes(ref.name),
  };
}

/** The variables and the annotation that Reloader changes each time it restarts a workload through its pod template. */
export function reloaderTraces({ metadata, spec }: PodTemplate): string[] {
  const variables = (spec?.containers ?? [])
    .flatMap(({ env }) => env ?? [])
    .filter(({ name }) => name.startsWith(RELOADER_VARIABLE_PREFIX));
  const annotation = metadata?.annotations?.[RELOADED_FROM];
  return [...variables.map(({ name, value = '' }) => `${name}=${value}`), ...(annotation ? [annotation] : [])];
}

function listed(text: string): string[] {
  return text
    .split(',')
    .map((entry) => entry.trim())
    .filter(Boolean);
}

function isTrue(text: string): boolean {
  return /^(1|t|true)$/i.test(text);
}

function matches(pattern: string, name: string): boolean {
  try {
    return re2().matches(pattern, name);
  } catch {
    return false;
  }
}
