/** The API server: versions, merge patches, finalizers and a log to watch. A stored object is never changed in place. */
import { isDeepStrictEqual } from 'node:util';
import { ApiError } from './controller.ts';

export const NAMESPACE = 'argocd';
export const [APPS, SETS, ROLLOUTS] = ['applications', 'applicationsets', 'applicationsetrollouts'];
export const [MARKERS, SNAPSHOTS, LANES] = ['deletionmarkers', 'releasesnapshots', 'lanerollouts'];
export const PIECES = 'rolloutpieces';

export class ApiServer {
  version = 0;
  onWrite = (_plural: string, _object) => {};
  private readonly kinds = new Map();

  get(plural: string, name: string) {
    return this.kind(plural).objects.get(name);
  }

  list(plural: string) {
    return [...this.kind(plural).objects.values()];
  }

  events(plural: string) {
    return this.kind(plural).events;
  }

  create(plural: string, object) {
    if (this.get(plural, object.metadata.name)) throw new ApiError(409, 'already exists');
    const uid = `${String(this.version + 1).padStart(8, '0')}-uid`;
    return this.store(plural, merged(object, { metadata: { namespace: NAMESPACE, uid, generation: 1 } }));
  }

  patch(plural: string, name: string, patch) {
    const before = this.guarded(plural, name, patch.metadata);
    return this.update(plural, before, merged(before, patch));
  }

  replaceStatus(plural: string, { metadata, status }) {
    const before = this.guarded(plural, metadata.name, metadata);
    return this.update(plural, before, { ...before, status });
  }

  /** For writers that cannot lose a race: `edit` gets the object as it is now. */
  edit(plural: string, name: string, edit) {
    const before = this.guarded(plural, name);
    return this.update(plural, before, edit(before));
  }

  delete(plural: string, name: string, preconditions = {}, finalizer?: string) {
    const before = this.guarded(plural, name, preconditions);
    const finalizers = finalizer && [...(before.metadata.finalizers ?? []), finalizer];
    this.update(
      plural,
      before,
      merged(before, { metadata: { deletionTimestamp: '2030-01-01T00:00:00Z', finalizers } }),
    );
  }

  private kind(plural: string) {
    if (!this.kinds.has(plural)) this.kinds.set(plural, { objects: new Map(), events: [] });
    return this.kinds.get(plural);
  }

  private guarded(plural: string, name: string, preconditions = {}) {
    const object = this.get(plural, name);
    if (!object) throw new ApiError(404, 'not found');
    for (const field of ['resourceVersion', 'uid']) {
      if (preconditions[field] && preconditions[field] !== object.metadata[field]) throw new ApiError(409, 'conflict');
    }
    return object;
  }

  private update(plural: string, before, after) {
    if (isDeepStrictEqual(before, after)) return before;
    const deleted = before.metadata.deletionTimestamp !== after.metadata.deletionTimestamp;
    const generation = before.metadata.generation + (deleted || !isDeepStrictEqual(before.spec, after.spec) ? 1 : 0);
    return this.store(plural, { ...after, metadata: { ...after.metadata, generation } });
  }

  private store(plural: string, unversioned) {
    const object = { ...unversioned, metadata: { ...unversioned.metadata, resourceVersion: String(++this.version) } };
    const { name } = object.metadata;
    const { objects, events } = this.kind(plural);
    const gone = isGone(object);
    if (gone) objects.delete(name);
    else objects.set(name, object);
    events.push({ type: gone ? 'DELETED' : 'MODIFIED', object });
    this.onWrite(plural, object);
    return object;
  }
}

/** Whether this is the last version of an object, which a DELETED event carries. */
export function isGone(object) {
  return Boolean(object?.metadata.deletionTimestamp && !object.metadata.finalizers?.length);
}

/** RFC 7386, written apart from the controller's so that a mistake in one shows against the other. */
export function merged(target, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = typeof target === 'object' && !Array.isArray(target) ? { ...target } : {};
  for (const key in patch) {
    if (patch[key] === null) delete result[key];
    else if (patch[key] !== undefined) result[key] = merged(result[key], patch[key]);
  }
  return result;
}
