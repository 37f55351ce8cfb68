/** What each call does, once its caller is known. `protocol.ts` lists them. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import type { Connection } from '../../kube/connection.ts';
import { messageOf } from '../../lib/errors.ts';
import type { Log } from '../../lib/log.ts';
import type { SetRef } from '../controls/control.ts';
import { HttpError } from '../dashboard/access.ts';
import { applyControlRequest, receiveControl, type Screen } from '../dashboard/actions.ts';
import { Feed } from '../dashboard/feed.ts';
import type { ControlRequest, Reply } from '../dashboard/protocol.ts';
import type { Streams } from '../dashboard/streams.ts';
import { requireUser, type Caller } from './caller.ts';
import type { Extension } from './extensions.ts';
import {
  STREAM_MS,
  type ApplicationAnswer,
  type GroupExtension,
  type ServerSession,
  type Steering,
} from './protocol.ts';
import { rolloutOfApplication, type Rollouts } from './rollouts.ts';
import { diffFor } from './shown-diff.ts';
import type { ShownSet } from './shown-set.ts';
import { admitted, screenFor } from './steering.ts';

/** How long a control waits for the watches to catch up, and how often it looks. */
const CATCH_UP = { mostMs: 10_000, everyMs: 200 };
/** The cause is for the log. It may have the API server's address. */
const OUT_OF_DATE = "rollingsync's server has lost touch with the cluster.";

export interface Backend {
  connection: Connection;
  rollouts: Rollouts;
  streams: Streams;
  isOutOfDate: () => boolean;
  readOnly: boolean;
  groupExtensions: GroupExtension[];
  log: Log;
  /** Aborts when the process is told to stop. */
  stopping: AbortSignal;
}

export interface Call {
  caller: Caller;
  request: IncomingMessage;
  response: ServerResponse;
  query: Partial<Record<string, string>>;
}

interface Route {
  purpose: Extension['purpose'];
  /** Gives the body of the answer, unless it writes the answer itself. */
  answer: (call: Call, backend: Backend) => object | undefined | Promise<object>;
}

export const ROUTES = new Map<string, Route>([
  ['GET /api/application', { purpose: 'reading', answer: application }],
  ['GET /api/stream', { purpose: 'reading', answer: stream }],
  ['GET /api/diff', { purpose: 'reading', answer: diff }],
  ['GET /api/steering', { purpose: 'steering', answer: steering }],
  ['POST /api/control', { purpose: 'steering', answer: control }],
]);

function application({ caller }: Call, { rollouts, isOutOfDate, groupExtensions }: Backend): ApplicationAnswer {
  const shown = rollouts.of(caller.application);
  const rollout = (shown && rolloutOfApplication(shown, caller.application.name)) ?? null;
  return { rollout, trouble: isOutOfDate() ? OUT_OF_DATE : undefined, groupExtensions };
}

function stream({ caller, response, query }: Call, backend: Backend): undefined {
  const { rollouts, streams, isOutOfDate, readOnly, groupExtensions, stopping } = backend;
  const { namespace, name } = requireSet(rollouts.of(caller.application), query).whole.view;
  // The Application may leave its set or its project while the stream is open.
  const viewOf = (lane?: string): ReturnType<ShownSet['view']> => {
    const shown = rollouts.of(caller.application);
    return shown?.whole.view.name === name ? shown.view(lane) : undefined;
  };
  const feed = new Feed(
    () => [viewOf() ?? []].flat(),
    {
      outOfDate: () => (isOutOfDate() ? OUT_OF_DATE : undefined),
      maySteer: () => !readOnly,
      viewOfLane: ({ lane }) => viewOf(lane),
    },
    streams,
  );
  const session: ServerSession = { server: '', namespace, user: caller.user, readOnly, groupExtensions };
  // The second header keeps an ingress-nginx in front of Argo CD from holding frames back.
  response.setHeader('Content-Type', 'application/x-ndjson').setHeader('X-Accel-Buffering', 'no');
  feed.open(response, session, { namespace, name, lane: query.lane });
  // A page that does not read would never take the end.
  const end = (): void => {
    if (response.writableNeedDrain) response.destroy();
    else response.end();
  };
  const timer = setTimeout(end, STREAM_MS);
  stopping.addEventListener('abort', end);
  response.on('close', () => {
    clearTimeout(timer);
    stopping.removeEventListener('abort', end);
  });
}

function diff({ caller, query }: Call, { connection, rollouts }: Backend): Promise<object> {
  return diffFor(connection, requireSet(rollouts.of(caller.application), query), query);
}

function steering({ caller }: Call): Steering {
  return { user: requireUser(caller), group: caller.extension.group };
}

/** Every control gets one line in the log, whatever becomes of it. */
async function control({ caller, request }: Call, backend: Backend): Promise<Reply> {
  let asked: ControlRequest | undefined;
  let withheld: string | undefined;
  const audit = (status: number, outcome: string): void => {
    const { user, extension, application: through } = caller;
    backend.log.info('Control', {
      ...{ user, extension: extension.name, group: extension.group, project: through.project },
      through: `${through.namespace}/${through.name}`,
      ...{ namespace: asked?.set.namespace, set: asked?.set.name, lane: asked?.set.lane, ...asked?.control },
      ...{ status, outcome, withheld },
    });
  };
  try {
    asked = await receiveControl(request);
    const user = requireUser(caller);
    await caughtUp(backend);
    const shown = requireSet(backend.rollouts.of(caller.application, 'newest'), asked.set);
    const screen: Screen = (words, about) => {
      const told = screenFor(shown)(words, about);
      if (told !== words) withheld = words;
      return told;
    };
    const allowed = admitted(asked, shown, caller.extension);
    const { group } = caller.extension;
    const signer = { user, groups: group === undefined ? [] : [group], via: 'ArgoCD' as const };
    const reply = await applyControlRequest(backend.connection, allowed, signer, screen);
    audit(200, reply.message);
    return reply;
  } catch (error) {
    audit(error instanceof HttpError ? error.status : 500, messageOf(error));
    throw error;
  }
}

/** Whether a caller may send a control is decided from the watches. */
async function caughtUp({ isOutOfDate }: Backend): Promise<void> {
  for (let waitedMs = 0; isOutOfDate(); waitedMs += CATCH_UP.everyMs) {
    if (waitedMs >= CATCH_UP.mostMs) throw new HttpError(503, `Nothing was changed: ${OUT_OF_DATE}`);
    await delay(CATCH_UP.everyMs);
  }
}

/** A call need not name the set. If it does, that must be the Application's. */
function requireSet(shown: ShownSet | undefined, named: Partial<SetRef>): ShownSet {
  if (!shown) throw new HttpError(404, 'The Application belongs to no rollout.');
  const { namespace, name } = shown.whole.view;
  if ((named.namespace ?? namespace) !== namespace || (named.name ?? name) !== name) {
    throw new HttpError(404, 'The Application does not belong to that set.');
  }
  return shown;
}
