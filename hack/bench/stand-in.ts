/**
 * A program that stands in for Argo CD's application controller: it compares new Applications, answers refreshes and
 * finishes each sync a fixed time after it is asked. It deploys nothing, and takes every commit to change every
 * Application. It tells its parent what it sees.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { REFRESH_ANNOTATION, type Application } from '../../controller/api/application.ts';
import { ApiError, Client, pathOf, type Connection } from '../stack/client.ts';
import { STEP_LABEL, type Order, type Sighting } from './protocol.ts';
import { comparison, completion, type PatchItem, type Subject, type Sync } from './statuses.ts';

const CONCURRENT_WRITES = 8;

interface Tracked extends Subject {
  set: string;
  step: number;
  resourceVersion?: string;
  hasStatus: boolean;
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
const applications = new Map<string, Tracked>();
/** By repository, the commit that was last resolved: the repo-server's revision cache. */
const cached = new Map<string, string>();
/** Sets take turns, and within a set syncs go before comparisons, as they have workers of their own in Argo CD. */
const queues = new Map<string, { syncs: Set<string>; comparisons: Set<string> }>();
let writing = 0;
let syncMs = 0;
let fillsHistory = false;

function resolve({ spec }: Subject, fresh: boolean): string {
  const url = spec.source?.repoURL ?? '';
  const revision =
    (!fresh && cached.get(url)) || readFileSync(join(fileURLToPath(url), '.git/refs/heads/main'), 'utf8').trim();
  cached.set(url, revision);
  return revision;
}

function track({ metadata, spec, operation, status }: Application): void {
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
    hasStatus: status !== undefined,
    refresh: REFRESH_ANNOTATION in annotations,
    noticed: before?.noticed === compared ? undefined : before?.noticed,
    healthy: !operation && described && status?.sync?.status === 'Synced',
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
    }, syncMs);
  }
  if (app.refresh && !before?.refresh) tell('refresh');
  if (app.healthy && !before?.healthy) tell('healthy', compared);
  enqueue(app);
}

function needsWrite(app: Tracked): boolean {
  const stale = app.refresh || app.compared === undefined || app.noticed !== undefined;
  return app.writtenFrom !== app.resourceVersion && (stale || app.sync?.due === true);
}

function enqueue(app: Tracked | undefined): void {
  if (!app || !needsWrite(app)) return;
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

function patchFor(app: Tracked): PatchItem[] {
  const newest = resolve(app, app.refresh);
  const patch: PatchItem[] = [{ op: 'replace', path: '/metadata/resourceVersion', value: app.resourceVersion }];
  if (!app.hasStatus) patch.push({ op: 'add', path: '/status', value: {} });
  if (app.refresh) patch.push({ op: 'remove', path: `/metadata/annotations/${REFRESH_ANNOTATION.replace('/', '~1')}` });
  if (app.noticed) app.noticed = newest;
  const now = Date.now();
  return [...patch, ...(app.sync?.due ? completion(app, app.sync, newest, now) : comparison(app, newest, now))];
}

async function write(app: Tracked): Promise<void> {
  app.writtenFrom = app.resourceVersion;
  writing++;
  try {
    const path = `${pathOf('Application', 'argocd', app.name)}?fieldManager=argocd-application-controller`;
    await client.request('PATCH', path, patchFor(app), 'application/json-patch+json');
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
  const newest = members[0] && resolve(members[0], true);
  for (const app of members.sort((a, b) => a.step - b.step)) {
    if (app.compared !== newest) app.noticed = newest;
    enqueue(app);
  }
}

process.on('disconnect', () => process.exit());
process.on('message', (order: Order) => {
  if (order.kind === 'pace') syncMs = order.syncMs;
  else if (order.kind === 'fillHistories') fillsHistory = true;
  else notice(order.set, order.names);
});
await client.watch('Application', { namespace: 'argocd' }, (object, change) => {
  if (change === 'DELETED') applications.delete(object.metadata.name);
  else track(object as unknown as Application);
});
process.send?.('ready');
