/** The GenerateManifest requests for an Application: what Argo CD would send, but under a cache key of our own. */
import type { ApplicationSpec, AppProject } from '../../api/application.ts';
import type { ConfigMap, Secret } from '../../api/kubernetes.ts';
import { digest } from '../../lib/digest.ts';
import { isObject } from '../../lib/json.ts';
import { normalizeSpec } from '../application/normalize.ts';
import { trackedSources } from '../application/sources.ts';
import { dependencyCredentials, repositoryFor, type Repository } from '../credentials.ts';
import type { LegacyCredentials } from '../legacy-credentials.ts';
import { redactURL } from '../repository-url.ts';
import type { Capabilities } from './capabilities.ts';
import { permitter, repositoryPatterns } from './permitted.ts';
import { toolSettings } from './settings.ts';
import { sourceMessage } from './source-message.ts';

/** An Application at known revisions. It need not exist. */
export interface RenderInput {
  name: string;
  namespace: string;
  spec: ApplicationSpec;
  /** A commit, chart version or digest for each of `trackedSources(spec)`. */
  revisions: string[];
  /** With them, a diff recognises `prod-web` in one Application as the `dev-web` of another. */
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

/** What Argo CD keeps in its namespace. */
export interface ArgoObjects {
  namespace: string;
  projects: AppProject[];
  /** `argocd-cm`. */
  config?: ConfigMap;
  /** Those of repositories and credential templates, and those of clusters if they are at hand. */
  secrets: Secret[];
  legacy?: LegacyCredentials;
}

export interface SourceRequest {
  /** Where the source is in the Application. */
  path: string;
  message: { repo: Repository };
  /** Everything in the message that holds credentials. */
  repositories: Repository[];
}

/** One request for each source. Throws unless the project permits every source. */
export async function manifestRequests(
  input: RenderInput,
  argo: ArgoObjects,
  capabilities: Capabilities | undefined,
): Promise<SourceRequest[]> {
  const spec = normalizeSpec(input.spec);
  const { project = '' } = spec;
  const patterns = repositoryPatterns(project, argo);
  const permitted = permitter(patterns);
  const sources = await Promise.all(
    trackedSources(spec).map(async (source, index) => {
      const { repoURL = '' } = source;
      const path = pathOf(spec, index);
      const revision = input.revisions[index];
      if (!permitted(repoURL))
        throw new Error(`${path}.repoURL: AppProject ${project} does not permit ${redactURL(repoURL)}`);
      if (!revision) throw new Error(`${path}: its revision is not known`);
      return { source, path, revision, repo: await repositoryFor(repoURL, project, argo.secrets, argo.legacy) };
    }),
  );
  if (sources.length === 0) throw new Error('spec.source: the Application has no source');
  const refs = sources.flatMap(({ source: { ref, chart }, repo, revision }) =>
    ref ? [[`$${ref}`, { repo, chart, targetRevision: revision }] as const] : [],
  );
  const application = {
    appName: input.namespace === argo.namespace ? input.name : `${input.namespace}_${input.name}`,
    projectName: project,
    projectSourceRepos: patterns,
    hasMultipleSources: !spec.sourceHydrator && Boolean(spec.sources?.length),
    annotationManifestGeneratePaths: input.annotations?.['argocd.argoproj.io/manifest-generate-paths'],
    // The hydrator tells the tools nothing about the destination.
    ...(!spec.sourceHydrator && { namespace: spec.destination?.namespace, ...capabilities }),
  };
  return Promise.all(
    sources.map(async ({ source, path, revision, repo }) => {
      const applicationSource = sourceMessage(source, path);
      const { kustomize } = applicationSource;
      const settings = toolSettings(argo.config, isObject(kustomize) ? kustomize.version : undefined);
      const inputs = { ...application, ...settings, applicationSource, revision };
      const types = source.repoURL?.startsWith('oci://') ? ['helm', 'oci'] : ['helm'];
      const { repositories, templates } = await dependencyCredentials(argo.secrets, types, permitted);
      const message = {
        ...inputs,
        ...ownTracking(inputs),
        repo,
        refSources: Object.fromEntries(refs),
        repos: repositories,
        helmRepoCreds: templates.map((template) => ({ ...template, url: template.repo })),
      };
      return { path, message, repositories: [...sources.map((one) => one.repo), ...repositories, ...templates] };
    }),
  );
}

/**
 * The repo-server's cache key leaves out some inputs, such as Kustomize's build options. If we shared an entry with Argo CD,
 * it could deploy what was rendered with our idea of those inputs. The label key is in the cache key of every version, and
 * tracking by annotation never writes that label. So the label key keeps our entries apart from Argo CD's, and its digest
 * keeps them apart from each other.
 */
function ownTracking(inputs: object): object {
  const appLabelKey = `rollingsync.dev/rendering-${digest(inputs)}`;
  return { trackingMethod: 'annotation', appLabelKey, installationID: 'rollingsync' };
}

function pathOf({ sourceHydrator, sources }: ApplicationSpec, index: number): string {
  if (sourceHydrator) return 'spec.sourceHydrator.drySource';
  return sources?.length ? `spec.sources[${index}]` : 'spec.source';
}
