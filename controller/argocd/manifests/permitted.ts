/** Which repositories a project may read. The repo-server does not check that for a source, so its caller must. */
import { RE2JS } from 're2js';
import type { AppProject } from '../../api/application.ts';
import type { ConfigMap, Secret } from '../../api/kubernetes.ts';
import { sourceReposOf } from '../projects.ts';
import { normalizeRepoURL } from '../repository-url.ts';
import { secretsOfType, secretText } from '../secrets.ts';

const WILDCARDS: Record<string, string> = { '**': '.*', '*': '[^/]*', '?': '[^/]' };

/** The project's `sourceRepos`, and the repositories whose Secrets name the project. Throws if it does not exist. */
export function repositoryPatterns(
  project: string,
  { projects, config, secrets }: { projects: AppProject[]; config?: ConfigMap; secrets: Secret[] },
): string[] {
  const patterns = sourceReposOf(project, projects, config);
  if (!patterns) throw new Error(`spec.project: there is no AppProject ${JSON.stringify(project)}`);
  const scoped = secretsOfType(secrets, 'repository').filter((secret) => secretText(secret, 'project') === project);
  return [...patterns, ...scoped.map((secret) => secretText(secret, 'url'))];
}

/** As in Argo CD, `!PATTERN` refuses what it matches and permits everything else. */
export function permitter(patterns: string[]): (repoURL: string) => boolean {
  const denied = patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => urlGlob(pattern.slice(1)));
  const permitsTheRest = denied.length > 0 || patterns.includes('*');
  const allowed = permitsTheRest ? [] : patterns.map(urlGlob);
  return (repoURL) => {
    const url = normalizeRepoURL(repoURL);
    return !denied.some((matches) => matches(url)) && (permitsTheRest || allowed.some((matches) => matches(url)));
  };
}

/** Unlike in a sync window's glob, `*` stops at a slash, and `**` does not. A malformed pattern matches nothing. */
function urlGlob(pattern: string): (url: string) => boolean {
  const glob = normalizeRepoURL(pattern);
  if (!/[*?[{]/.test(glob)) return (url) => url === glob;
  const translate = (text: string): string =>
    text.replace(
      /\{([^{}]*)\}|\[(!?)([^\]]+)\]|\*\*|\W/g,
      (token, choices?: string, not?: string, members?: string) => {
        if (choices !== undefined) return `(?:${choices.split(',').map(translate).join('|')})`;
        if (members !== undefined) return `[${not ? '^' : ''}${members.replace(/[^\w-]/g, '\\$&')}]`;
        return WILDCARDS[token] ?? `\\${token}`;
      },
    );
  try {
    const expression = RE2JS.compile(translate(glob));
    return (url) => expression.matches(url);
  } catch {
    return () => false;
  }
}
