/** What `argocd-cm` says about rendering. */
import type { ConfigMap } from '../../api/kubernetes.ts';

/** Fields of a GenerateManifest request. `kustomizeVersion` is the one that the source asks for. */
export function toolSettings(config: ConfigMap | undefined, kustomizeVersion: unknown): object {
  const data = config?.data ?? {};
  const enabled = (tool: string): boolean => (data[`${tool}.enable`] || 'true') === 'true';
  const versions = Object.entries(data).flatMap(([key, path]) => {
    const name = /^kustomize\.(?:path|version)\.(.+)/.exec(key)?.[1];
    return name ? { name, path, buildOptions: data[`kustomize.buildOptions.${name}`] } : [];
  });
  // An older repo-server ignores `versions`, and expects its caller to have chosen.
  const chosen = versions.find(({ name }) => name === kustomizeVersion);
  const buildOptions = chosen?.buildOptions ?? data['kustomize.buildOptions'];
  return {
    kustomizeOptions: { buildOptions, binaryPath: chosen?.path, versions },
    helmOptions: { valuesFileSchemes: listIn(data['helm.valuesFileSchemes'] ?? 'https, http') },
    enabledSourceTypes: {
      Helm: enabled('helm'),
      Kustomize: enabled('kustomize'),
      Directory: enabled('jsonnet'),
      Plugin: true,
    },
  };
}

/** The annotations whose values are as confidential as a Secret's data. */
export function sensitiveAnnotations(config: ConfigMap | undefined): string[] {
  return listIn(config?.data?.['resource.sensitive.mask.annotations'] ?? '');
}

function listIn(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}
