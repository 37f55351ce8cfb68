/** Where links into Argo CD's UI lead. */
import { CONFIG_MAPS, type ConfigMap } from '../../api/kubernetes.ts';
import { webAddress } from '../../argocd/web-address.ts';
import type { KubeApi } from '../../kube/api.ts';

/** Links are a convenience: a caller who may not read argocd-cm goes without. */
export async function findArgocdUrl(api: KubeApi, namespace: string): Promise<string | undefined> {
  for (const home of new Set([namespace, 'argocd'])) {
    const ref = { resource: CONFIG_MAPS, namespace: home, name: 'argocd-cm' };
    const settings = await api.get<ConfigMap>(ref).catch(() => undefined);
    if (settings) return webAddress(settings.data?.url ?? '');
  }
  return undefined;
}
