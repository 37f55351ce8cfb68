/** The HTTP server behind Argo CD's proxy. It answers nothing without an extension's secret. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { messageOf } from '../../lib/errors.ts';
import { parseAddress } from '../../runtime/telemetry/address.ts';
import { HttpError } from '../dashboard/access.ts';
import { reply } from '../dashboard/reply.ts';
import { callerOf, UnknownSecret } from './caller.ts';
import type { Extensions } from './extensions.ts';
import type { ServerOptions } from './options.ts';
import { ROUTES, type Backend } from './routes.ts';

/** The answers have the origin of Argo CD, and hold text that users wrote. */
const HEADERS = new Map([
  ['Content-Security-Policy', "default-src 'none'; frame-ancestors 'none'; sandbox"],
  ['Cache-Control', 'no-store'],
  ['X-Content-Type-Options', 'nosniff'],
]);
/** The proxy keeps an idle connection for 60 s, and must be the one to close it, or it could lose a control. */
const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 15_000, keepAliveTimeout: 90_000 };
/** Time for a control to be written and answered. */
const DRAIN_MS = 15_000;
const WARN_EVERY_MS = 60_000;

export interface Listener {
  /** Resolves once the open calls have ended. Streams end when `stopping` aborts. */
  close(): Promise<void>;
}

type Limits = Pick<ServerOptions, 'maxCalls' | 'maxCallsPerUser'>;

export async function listen(
  options: Limits & Pick<ServerOptions, 'addr'>,
  extensions: Extensions,
  backend: Backend,
): Promise<Listener> {
  const { log } = backend;
  const calls = new OpenCalls(options);
  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const caller = callerOf(request.headersDistinct, extensions);
    const [path = '', query] = (request.url ?? '').split('?');
    const route = ROUTES.get(`${request.method} ${path}`);
    if (!route) throw new HttpError(404, 'There is no such call.');
    if (route.purpose !== caller.extension.purpose) {
      log.warn('Refused a call through the wrong extension', {
        user: caller.user,
        extension: caller.extension.name,
        path,
      });
      throw new HttpError(403, `The extension ${caller.extension.name} is not for ${route.purpose}.`);
    }
    if (backend.stopping.aborted) throw new HttpError(503, 'The server is stopping. Try again.');
    calls.admit(caller.user ?? '', response);
    const call = { caller, request, response, query: Object.fromEntries(new URLSearchParams(query)) };
    const body = await route.answer(call, backend);
    if (body) reply(response, 200, body);
  };
  let warnedAt = -Infinity;
  const refuse = ({ socket }: IncomingMessage, response: ServerResponse, error: unknown): void => {
    if (error instanceof UnknownSecret && performance.now() - warnedAt > WARN_EVERY_MS) {
      warnedAt = performance.now();
      log.warn("Refused a call without an extension's secret", { from: socket.remoteAddress });
    }
    if (!(error instanceof HttpError)) log.error('A call has failed', { error: messageOf(error) });
    if (response.headersSent) return void response.destroy();
    // What is left of the body is not worth reading.
    response.setHeader('Connection', 'close');
    if (error instanceof HttpError) reply(response, error.status, { message: error.message });
    else reply(response, 500, { message: "The call has failed. The log of rollingsync's server says why." });
  };
  const server = createServer(TIMEOUTS, (request, response) => {
    response.setHeaders(HEADERS);
    // Otherwise the connection of a call that ends during the stop would be kept for another.
    response.on('close', () => backend.stopping.aborted && server.closeIdleConnections());
    handle(request, response).catch((error: unknown) => refuse(request, response, error));
  });
  await once(server.listen(parseAddress(options.addr)), 'listening').catch((error: unknown) => {
    throw new Error(`cannot listen on ${options.addr}: ${messageOf(error)}`);
  });
  return {
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}

/** Counts the open calls, so that one user's tabs or scripts can't take all that the server has. */
class OpenCalls {
  private readonly byUser = new Map<string, number>();
  private total = 0;

  constructor(private readonly limits: Limits) {}

  admit(user: string, response: ServerResponse): void {
    if ((this.byUser.get(user) ?? 0) >= this.limits.maxCallsPerUser) {
      throw new HttpError(429, 'You have too many rollouts open. Close some tabs.');
    }
    if (this.total >= this.limits.maxCalls) throw new HttpError(503, 'The server has too many calls. Try again.');
    this.count(user, 1);
    response.once('close', () => this.count(user, -1));
  }

  private count(user: string, change: number): void {
    this.total += change;
    const open = (this.byUser.get(user) ?? 0) + change;
    if (open > 0) this.byUser.set(user, open);
    else this.byUser.delete(user);
  }
}
