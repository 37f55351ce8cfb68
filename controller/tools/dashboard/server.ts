/** The dashboard's HTTP server. The page's files are open to all; whatever comes from the cluster needs the key. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../lib/errors.ts';
import type { DiffLookup } from '../view/model.ts';
import { HttpError, requireKey, requireOwnOrigin } from './access.ts';
import { receiveControl } from './actions.ts';
import type { Feed } from './feed.ts';
import type { ControlRequest, DiffQuery, Reply, Session } from './protocol.ts';
import { reply } from './reply.ts';

const FILES = new Map([
  ['/', { name: 'index.html', type: 'text/html' }],
  ['/main.js', { name: 'main.js', type: 'text/javascript' }],
  ['/style.css', { name: 'style.css', type: 'text/css' }],
  ['/icon.svg', { name: 'icon.svg', type: 'image/svg+xml' }],
]);

const HEADERS = new Map([
  [
    'Content-Security-Policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  ],
  ['Cache-Control', 'no-store'],
  ['Cross-Origin-Opener-Policy', 'same-origin'],
  ['Cross-Origin-Resource-Policy', 'same-origin'],
  ['Referrer-Policy', 'same-origin'],
  ['X-Content-Type-Options', 'nosniff'],
]);

export interface ServerOptions {
  port: number;
  /** The folder with the built page. */
  files: URL;
  session: Session;
  feed: Feed;
  control: (request: ControlRequest) => Promise<Reply>;
  diff: (query: Partial<DiffQuery>) => Promise<DiffLookup>;
}

export interface Dashboard {
  /** The URL has the key in its fragment, which browsers send to no server. */
  url: string;
  close(): void;
}

export async function serveDashboard(options: ServerOptions): Promise<Dashboard> {
  const key = randomBytes(24).toString('base64url');
  const files = new Map(
    [...FILES].map(([path, { name, type }]) => [path, { type, body: readFileSync(new URL(name, options.files)) }]),
  );
  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    requireOwnOrigin(request.headers);
    const [path = '', query] = (request.url ?? '').split('?');
    const file = request.method === 'GET' ? files.get(path) : undefined;
    if (file) return void response.writeHead(200, { 'Content-Type': `${file.type}; charset=utf-8` }).end(file.body);
    const route = ROUTES.get(`${request.method} ${path}`);
    if (!route) throw new HttpError(404, 'There is no such page.');
    requireKey(request.headers, key);
    await route({ request, response, query: new URLSearchParams(query) }, options);
  };
  const server = createServer((request, response) => {
    response.setHeaders(HEADERS);
    handle(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else reply(response, error instanceof HttpError ? error.status : 500, { message: messageOf(error) });
    });
  });
  await once(server.listen(options.port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new Error(`cannot listen on port ${options.port}; choose another with --port (${messageOf(error)})`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#key=${key}`,
    close: () => server.close().closeAllConnections(),
  };
}

interface Call {
  request: IncomingMessage;
  response: ServerResponse;
  query: URLSearchParams;
}

const ROUTES = new Map<string, (call: Call, options: ServerOptions) => void | Promise<void>>([
  ['GET /api/stream', stream],
  ['GET /api/diff', diff],
  ['POST /api/control', control],
]);

function stream({ response, query }: Call, { feed, session }: ServerOptions): void {
  const { namespace, name, lane } = Object.fromEntries(query);
  response.setHeader('Content-Type', 'application/x-ndjson');
  feed.open(response, session, namespace && name ? { namespace, name, lane } : undefined);
}

async function diff({ response, query }: Call, options: ServerOptions): Promise<void> {
  reply(response, 200, await options.diff(Object.fromEntries(query)));
}

async function control({ request, response }: Call, options: ServerOptions): Promise<void> {
  if (options.session.readOnly) throw new HttpError(403, 'This dashboard is read-only.');
  reply(response, 200, await options.control(await receiveControl(request)));
}
