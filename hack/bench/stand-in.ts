/**
 * A program that stands in for Argo CD's application controller: it compares new Applications, answers refreshes and
 * finishes each sync a fixed time after it is asked. It deploys nothing, and takes every commit to change every
 * Application. It tells its parent what it sees. Beside the real application controller, it does only that.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { REFRESH_ANNOTATION, type Application } from '../../controller/api/application.ts';
import { ApiError, Client, pathOf, type Connection } from '../stack/client.ts';
import { refresh } from '../stack/sets.ts';
import { STEP_LABEL, type Order, type Role, type Sighting } from './protocol.ts';
import { comparison, completion, type Subject, type Sync } from './statuses.ts';

const CONCURRENT_WRITES = 8;
const REMINDER_MS = 20_000;

interface Tracked extends Subject {
  set: string;
  step: number;
  resourceVersion?: string;
  /** The whole Application, less its `managedFields`. As text it takes a fraction of the memory. */
  json: string;
  seenAt: number;
  refresh: boolean;
  /** The revision of the last comparison, if that was of the present spec. */
  compared?: string;
  noticed?: string;
  healthy: boolean;
  sync?: Sync & { due: boolean };
  /** Each write names the version that it was made from, so a second one from the same version is pointless. */
  writtenFrom?: string;
}

const client = new Client(JSON.parse(process.env.CONNECTION ?? '') as Connection);
const role = JSON.parse(process.env.ROLE ?? '') as Role;
const applications = new Map<string, Tracked>();
/** By repository, the commit that was last resolved: the repo-server's revision cache. */
const cached = new Map<string, string>();
/** Sets take turns, and within a set syncs go before comparisons, as they have workers of their own in Argo CD. */
const queues = new Map<string, { syncs: Set<string>; comparisons: Set<string> }>();
/** The Applications whose next refresh is the announcement of a commit, and not the controller's. */
const announced = new Set<string>();
let writing = 0;
let fillsHistory = false;

function resolve({ spec }: Subject, fresh: boolean): string {
  const url = spec.source?.repoURL ?? '';
  const revision =
    (!fresh && cached.get(url)) || readFileSync(join(fileURLToPath(url), '.git/refs/heads/main'), 'utf8').trim();
  cached.set(url, revision);
  return revision;
}

function track(application: Application): void {
  const { metadata, spec, operation, status } = application;
  // It can read only local repositories.
  if (!spec.source?.repoURL?.startsWith('file:')) return;
  const { name, resourceVersion, annotations = {} } = metadata;
  const before = applications.get(name);
  const described = isDeepStrictEqual(status?.sync?.comparedTo?.source, spec.source);
  const compared = described ? status?.sync?.revision : undefined;
  const app: Tracked = {
    name,
    spec,
    resourceVersion,
    compared,
    set: metadata.ownerReferences?.[0]?.name ?? '',
    step: Number(metadata.labels?.[STEP_LABEL]),
    history: status?.history ?? [],
    json: JSON.stringify({ ...application, metadata: { ...metadata, managedFields: undefined } }),
    seenAt: Date.now(),
    refresh: REFRESH_ANNOTATION in annotations,
    noticed: before?.noticed === compared ? undefined : before?.noticed,
    healthy: !operation && described && status?.sync?.status === 'Synced' && status.health?.status === 'Healthy',
    sync: operation && before?.sync,
  };
  applications.set(name, app);
  const tell = (kind: Sighting['kind'], revision = ''): void => {
    process.send?.({
      kind,
      set: app.set,
      name,
      step: app.step,
      addon: metadata.labels?.addon,
      revision,
      at: Date.now(),
    } satisfies Sighting);
  };
  if (operation && !app.sync) {
    const sync = {
      operation,
      revision: operation.sync?.revision ?? resolve(app, true),
      askedAt: Date.now(),
      fillsHistory,
      due: false,
    };
    app.sync = sync;
    tell('sync', sync.revision);
    setTimeout(() => {
      sync.due = true;
      enqueue(applications.get(name));
    }, role.syncMs);
  }
  if (app.refresh && !before?.refresh && !announced.delete(name)) tell('refresh');
  if (compared !== before?.compared) tell('compared', compared);
  if (app.healthy && !(before?.healthy && before.compared === compared)) tell('healthy', compared);
  enqueue(app);
}

function needsWrite(app: Tracked): boolean {
  const stale = app.refresh || app.compared === undefined || app.noticed !== undefined;
  return app.writtenFrom !== app.resourceVersion && (stale || app.sync?.due === true);
}

function enqueue(app: Tracked | undefined): void {
  if (!app || role.isRealArgoCd || !needsWrite(app)) return;
  const queue = queues.get(app.set) ?? { syncs: new Set(), comparisons: new Set() };
  queues.set(app.set, queue);
  (app.sync?.due ? queue.syncs : queue.comparisons).add(app.name);
  drain();
}

function drain(): void {
  for (const [set, queue] of queues) {
    if (writing >= CONCURRENT_WRITES) return;
    const names = queue.syncs.size > 0 ? queue.syncs : queue.comparisons;
    const [name = ''] = names;
    names.delete(name);
    queues.delete(set);
    if (queue.syncs.size + queue.comparisons.size > 0) queues.set(set, queue);
    const app = applications.get(name);
    if (app && needsWrite(app)) void write(app);
  }
}

/** The whole object, since an update costs the API server less than a patch. Absent `managedFields` stay as they are. */
function updated(app: Tracked): object {
  const { metadata, operation, status, ...rest } = JSON.parse(app.json) as Application;
  const { [REFRESH_ANNOTATION]: _answered, ...annotations } = metadata.annotations ?? {};
  const newest = resolve(app, app.refresh);
  if (app.noticed) app.noticed = newest;
  const ending = app.sync?.due ? app.sync : undefined;
  const now = Date.now();
  return {
    ...rest,
    metadata: { ...metadata, annotations, managedFields: role.clearsManagedFields ? [{}] : undefined },
    operation: ending ? undefined : operation,
    status: { ...status, ...(ending ? completion(app, ending, newest, now) : comparison(app, newest, now)) },
  };
}

async function write(app: Tracked): Promise<void> {
  app.writtenFrom = app.resourceVersion;
  writing++;
  try {
    const path = `${pathOf('Application', 'argocd', app.name)}?fieldManager=argocd-application-controller`;
    await client.request('PUT', path, updated(app));
  } catch (error) {
    // Where the Application has changed or gone, the watch brings the news.
    if (error instanceof ApiError && [404, 409].includes(error.status)) return;
    console.error(`The stand-in will try ${app.name} again: ${String(error)}`);
    setTimeout(() => {
      app.writtenFrom = undefined;
      enqueue(app);
    }, 1000);
  } finally {
    writing--;
    drain();
  }
}

/** Earlier steps notice first, which is the order that suits the stock controller. */
function notice(set: string, names: string[] | undefined): void {
  const members = [...applications.values()].filter((app) => app.set === set && (names?.includes(app.name) ?? true));
  members.sort((a, b) => a.step - b.step);
  if (role.isRealArgoCd) return void announce(members);
  const newest = members[0] && resolve(members[0], true);
  for (const app of members) {
    if (app.compared !== newest) app.noticed = newest;
    enqueue(app);
  }
}

async function announce(members: Tracked[]): Promise<void> {
  for (const { name } of members) {
    announced.add(name);
    await refresh(client, name);
  }
}

/** Argo CD's cache can lose a change that closely follows a write of its own, and here no poll makes up for that. */
function remind(): void {
  for (const app of applications.values()) {
    if (!(app.refresh || app.sync) || Date.now() - app.seenAt < REMINDER_MS) continue;
    const status = { observedAt: new Date().toISOString() };
    client.patch('Application', 'argocd', app.name, { status }).catch(console.error);
  }
}

if (role.isRealArgoCd) setInterval(remind, REMINDER_MS / 4);
process.on('disconnect', () => process.exit());
process.on('message', (order: Order) => {
  if (order.kind === 'fillHistories') fillsHistory = true;
  else notice(order.set, order.names);
});
await client.watch('Application', { namespace: 'argocd' }, (object, change) => {
  if (change === 'DELETED') applications.delete(object.metadata.name);
  else track(object as unknown as Application);
});
process.send?.('ready');
