/** The resources of one rendering, by what identifies them in a cluster. */
import type { ResourceRef } from '../api/application.ts';
import { isObject, parseJson, type Json, type JsonObject } from '../lib/json.ts';
import { RANDOM, withoutRandomValues } from './random-values.ts';

export interface Resource {
  /** The name lacks Kustomize's hash, so that a generated ConfigMap or Secret is compared with the one that it replaces. */
  ref: ResourceRef;
  hook?: true;
  /** The hash that Kustomize has appended to the name. */
  hash?: string;
  /** Without its random values. */
  object: JsonObject;
  /** The object as it was in each rendering. */
  samples: JsonObject[];
}

const TRACKING = ['argocd.argoproj.io/tracking-id', 'argocd.argoproj.io/installation-id'];
const KUSTOMIZE_HASH = /^(.+)-([24-9bcdfghkmt]{10})$/;
/** Only the destination cluster knows all of these. Any other kind is taken to be in the destination's namespace. */
const CLUSTER_SCOPED =
  /^(Cluster[A-Z]\w+|Namespace|CustomResourceDefinition|PersistentVolume|APIService|CSIDriver|(Storage|Priority|Ingress|Runtime|Gateway)Class|\w+WebhookConfiguration|\w+AdmissionPolicy(Binding)?)$/;

export function resourcesOf(rendered: {
  manifests: string[];
  again?: string[];
  namespace: string;
}): Map<string, Resource> {
  const objects = rendered.manifests.flatMap(objectsIn);
  const again = rendered.again?.flatMap(objectsIn) ?? [];
  const byName = new Map(again.map((object) => [fullName(object), object]));
  const resources = new Map<string, Resource>();
  for (const [index, object] of objects.entries()) {
    // A resource with a random name, or with none of its own, is found in the second rendering by its position.
    const inPlace = again[index]?.kind === object.kind ? again[index] : undefined;
    const named = byName.get(fullName(object));
    const twin = named && fullName(inPlace ?? {}) !== fullName(object) ? named : inPlace;
    const resource = resourceOf(object, twin, rendered.namespace);
    const { group, kind, namespace, name } = resource.ref;
    let id = JSON.stringify([group, kind, namespace, name]);
    // Of two resources with one name, Argo CD applies the last. Names that we have shortened may only seem to be the same.
    while (name !== valueAt(object, 'metadata', 'name') && resources.has(id)) id += '+';
    resources.set(id, resource);
  }
  return resources;
}

export function valueAt(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce((inner, key) => (isObject(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), value);
}

export function textAt(value: Json | undefined, ...path: string[]): string {
  const found = valueAt(value, ...path);
  return typeof found === 'string' ? found : '';
}

function fullName(object: JsonObject): string {
  return JSON.stringify([object.kind, textAt(object, 'metadata', 'namespace'), textAt(object, 'metadata', 'name')]);
}

function objectsIn(manifest: string): JsonObject[] {
  const object = parseJson(manifest);
  if (object === null) return [];
  // The parser's own error would quote the text.
  if (!isObject(object)) throw new Error('the repo-server gave a manifest that is not a JSON object');
  const { metadata } = object;
  if (isObject(metadata) && isObject(metadata.annotations)) {
    const kept = Object.entries(metadata.annotations).filter(([key]) => !TRACKING.includes(key));
    if (kept.length > 0) metadata.annotations = Object.fromEntries(kept);
    else delete metadata.annotations;
  }
  return [object];
}

function resourceOf(first: JsonObject, second: JsonObject | undefined, defaultNamespace: string): Resource {
  const object = second ? withoutRandomValues(first, second) : first;
  const kind = textAt(object, 'kind');
  const group = /^(.+)\//.exec(textAt(object, 'apiVersion'))?.[1];
  const namespace = textAt(object, 'metadata', 'namespace') || (CLUSTER_SCOPED.test(kind) ? '' : defaultNamespace);
  const written = textAt(object, 'metadata', 'name') || textAt(object, 'metadata', 'generateName');
  const generated = kind === 'ConfigMap' || kind === 'Secret' ? KUSTOMIZE_HASH.exec(written) : null;
  const name = written === RANDOM ? '(random name)' : (generated?.[1] ?? written);
  return {
    ref: { ...(group && { group }), kind, ...(namespace && { namespace }), name },
    ...(isHook(object) && { hook: true }),
    hash: generated?.[2],
    object: withoutNamespace(object),
    samples: second ? [first, second].map(withoutNamespace) : [],
  };
}

/** The namespace is in the resource's `ref`. It makes no difference whether a manifest names it or the destination does. */
function withoutNamespace(object: JsonObject): JsonObject {
  if (!isObject(object.metadata)) return object;
  const { namespace, ...metadata } = object.metadata;
  return { ...object, metadata };
}

function isHook(object: JsonObject): boolean {
  const [argo, helm] = ['argocd.argoproj.io/hook', 'helm.sh/hook'].map((key) =>
    textAt(object, 'metadata', 'annotations', key),
  );
  return argo ? argo !== 'Skip' : Boolean(helm) && helm !== 'crd-install';
}
