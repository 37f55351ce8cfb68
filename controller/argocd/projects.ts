/** What an AppProject says, together with what it inherits from the `globalProjects` of `argocd-cm`. */
import type { AppProject, SyncWindow } from '../api/application.ts';
import type { ConfigMap, LabelSelector } from '../api/kubernetes.ts';
import { labelSelector } from '../api/selector.ts';
import { isObject } from '../lib/json.ts';
import { yaml } from '../lib/on-demand.ts';

interface GlobalProject {
  projectName?: string;
  labelSelector?: LabelSelector | null;
}

/** A cache of the parsed `globalProjects` of each ConfigMap object. */
const settings = new WeakMap<ConfigMap, GlobalProject[]>();

/** A project's own sync windows, and those that it inherits. A project that does not exist has no windows. */
export function windowsOf(
  name: string,
  projects: Iterable<AppProject>,
  argocdConfig: ConfigMap | undefined,
): SyncWindow[] {
  return withInherited(name, projects, argocdConfig).flatMap(({ spec }) => spec?.syncWindows ?? []);
}

/** The patterns of `sourceRepos`, a project's own and those that it inherits. Undefined if the project does not exist. */
export function sourceReposOf(
  name: string,
  projects: Iterable<AppProject>,
  argocdConfig: ConfigMap | undefined,
): string[] | undefined {
  const all = withInherited(name, projects, argocdConfig);
  const patterns = all.flatMap(({ spec }) => (spec as { sourceRepos?: string[] } | undefined)?.sourceRepos ?? []);
  return all.length > 0 ? patterns : undefined;
}

function withInherited(
  name: string,
  projects: Iterable<AppProject>,
  argocdConfig: ConfigMap | undefined,
): AppProject[] {
  const byName = new Map([...projects].map((project) => [project.metadata.name, project]));
  const project = byName.get(name);
  if (!project) return [];
  const all = [project];
  for (const { projectName = '', labelSelector: selector } of argocdConfig ? globalProjects(argocdConfig) : []) {
    const inherits = projectName !== name && selects(selector ?? {}, project.metadata.labels ?? {});
    if (inherits === false) continue;
    const global = byName.get(projectName);
    // Argo CD stops at the first entry with an invalid selector or a missing project. Argo CD enforces what a project
    // says, so we must stop there too.
    if (inherits === undefined || !global) break;
    all.push(global);
  }
  return all;
}

function globalProjects(config: ConfigMap): GlobalProject[] {
  const entries = settings.get(config) ?? read(config.data?.globalProjects ?? '');
  settings.set(config, entries);
  return entries;
}

/** Argo CD goes on without global projects if it can't read the setting. */
function read(text: string): GlobalProject[] {
  try {
    // Argo CD reads `tier: 1` as the label value "1".
    const asText = (_: unknown, value: unknown): unknown =>
      typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
    const entries: unknown = JSON.parse(
      JSON.stringify(yaml().parse(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' })),
      asText,
    );
    return Array.isArray(entries) && entries.every(isObject) ? entries : [];
  } catch {
    return [];
  }
}

/** Returns undefined if the selector is invalid. */
function selects(selector: LabelSelector, labels: Record<string, string>): boolean | undefined {
  try {
    return labelSelector(selector, 'globalProjects')(new Map(Object.entries(labels)));
  } catch {
    return undefined;
  }
}
