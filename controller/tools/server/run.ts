/** Starts, runs and stops the process of `rollingsync server`. */
import { once, setMaxListeners } from 'node:events';
import { APPLICATIONS } from '../../api/application.ts';
import { APPLICATION_SETS } from '../../api/applicationset.ts';
import { ROLLOUTS } from '../../api/rollout.ts';
import { connect, type Connection } from '../../kube/connection.ts';
import { mayI } from '../../kube/discovery.ts';
import { messageOf } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import { namespaceFilter } from '../../runtime/namespaces.ts';
import { createLog } from '../../runtime/telemetry/logger.ts';
import { serveProbes } from '../../runtime/telemetry/probes.ts';
import { Streams } from '../dashboard/streams.ts';
import { SetReader } from '../view/reader.ts';
import { Extensions } from './extensions.ts';
import type { ServerOptions } from './options.ts';
import { Rollouts } from './rollouts.ts';
import { listen } from './server.ts';

const LOOK_AT_WATCHES_MS = 5000;

/** Resolves to the exit code, once a signal has come. */
export async function runServer(options: ServerOptions): Promise<number> {
  const log = createLog({ level: options.logLevel, format: options.logFormat });
  for (const note of options.notes) log.warn(note);
  const stopping = new AbortController();
  // Every stream listens to it.
  setMaxListeners(0, stopping.signal);
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort());
  try {
    await serve(options, log, stopping.signal);
    return 0;
  } catch (error) {
    log.error('Cannot run', { error: messageOf(error) });
    return 1;
  }
}

async function serve(options: ServerOptions, log: Log, stopping: AbortSignal): Promise<void> {
  const { kubeconfig, context, readOnly, groupExtensions, steerAcrossProjects } = options;
  const stopped = once(stopping, 'abort');
  const extensions = new Extensions(options);
  const connection = await connect({ kubeconfig, context, namespace: options.namespace });
  const namespace = options.namespaces.length > 0 ? undefined : connection.namespace;
  const streams = new Streams();
  const reader = new SetReader({ connection, namespace, onChange: () => streams.changed() });
  const serves = namespaceFilter(connection.namespace, options.namespaces);
  const rollouts = new Rollouts(reader, serves, { steerAcrossProjects, key: extensions.key });
  let unready: string | undefined = 'it lists the sets and their Applications';
  // A server that has lost the cluster stays ready, since it can tell the pages so and a restart would not help.
  await serveProbes(options.probeAddr, {
    unhealthy: () => undefined,
    unready: () => (stopping.aborted ? 'it is stopping' : unready),
  });
  log.info('Starting', { namespace: connection.namespace, readOnly, steerAcrossProjects, groupExtensions });
  await Promise.race([requireLists(connection, namespace).then(() => reader.start()), stopped]);
  if (stopping.aborted) return;

  const isOutOfDate = (): boolean => reader.outOfDate() !== undefined;
  const backend = { connection, rollouts, streams, isOutOfDate, readOnly, groupExtensions, log, stopping };
  const listener = await listen(options, extensions, backend);
  unready = undefined;
  log.info('Ready');
  reportTrouble(reader, log);
  await stopped;
  log.info('Stopping');
  await listener.close();
}

/** The reader would go on without what it may not list, and every Application would seem to belong to no rollout. */
async function requireLists(connection: Connection, namespace = ''): Promise<void> {
  for (const resource of [APPLICATION_SETS, APPLICATIONS, ROLLOUTS]) {
    if (await mayI(connection, 'list', resource, namespace)) continue;
    const where = namespace ? `namespace ${namespace}` : 'all namespaces, as --applicationset-namespaces needs';
    throw new Error(`the server's account may not list ${resource.plural} in ${where}`);
  }
}

function reportTrouble(reader: SetReader, log: Log): void {
  let last: string | undefined;
  setInterval(() => {
    const trouble = reader.outOfDate();
    if (trouble === last) return;
    last = trouble;
    if (trouble === undefined) log.info('The watches have caught up');
    else log.warn('The watches are behind, so controls are refused', { error: trouble });
  }, LOOK_AT_WATCHES_MS).unref();
}
