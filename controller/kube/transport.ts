/** One HTTP exchange with the API server, over a kept-alive connection. */
import { type ClientRequest, type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest, type RequestOptions } from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { messageOf } from '../lib/errors.ts';
import { isObject } from '../lib/json.ts';
import { AnswerTooLongError, ApiError, hasStatus, WriteRefusedError } from './api.ts';
import { Credentials, type Credential } from './credentials.ts';
import type { Target } from './kubeconfig.ts';

export const CLIENT_NAME = 'rollingsync';
const MAX_RETRY_AFTER_MS = 30_000;
const MAX_QUOTED_CHARACTERS = 200;

export interface Exchange {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  body?: string;
  /** Defaults to JSON, or for PATCH to a JSON merge patch. */
  contentType?: string;
  /** The limit on the whole exchange or, with `onText`, on the time between two chunks. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** A successful body with more characters fails the exchange with an `AnswerTooLongError`. */
  maxLength?: number;
  /** Called once the socket is connected, before the first byte is sent. If it returns false, nothing is sent. */
  permitted?: () => boolean;
  /** Receives a successful body chunk by chunk, instead of `Answer.text`. If it throws, the exchange fails. */
  onText?: (text: string) => void;
}

export interface Answer {
  status: number;
  text: string;
}

export class Transport {
  readonly credentials: Credentials;
  /** How far the API server's clock is ahead of ours, by the Date of its last answer. That is at most the true lead. */
  serverClockAheadMs = 0;
  private readonly origin: Pick<RequestOptions, 'protocol' | 'hostname' | 'port'>;
  private readonly prefix: string;
  /** The server and its proxy, as an error names them. */
  private readonly route: string;
  private readonly open = new Set<ClientRequest>();
  private closed = false;

  constructor(readonly target: Target) {
    const url = new URL(target.cluster.server);
    const { protocol, hostname, port } = urlToHttpOptions(url);
    this.origin = { protocol, hostname, port };
    this.prefix = url.pathname.replace(/\/$/, '');
    const proxy = URL.parse(target.cluster.proxyUrl ?? '');
    this.route = `${hostname ?? ''}${proxy ? ` through the proxy ${proxy.host}` : ''}`;
    this.credentials = new Credentials(target);
  }

  /** A 401 means that nothing was done, so even a write is sent once more with fresh credentials. */
  async send(exchange: Exchange): Promise<Answer> {
    const credential = await this.credentials.current();
    try {
      return await this.sendWith(credential, exchange);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      this.credentials.discard(credential);
      return this.sendWith(await this.credentials.current(), exchange);
    }
  }

  close(): void {
    this.closed = true;
    for (const request of this.open) request.destroy(new Error('the connection is closed'));
    this.credentials.close();
  }

  private async sendWith(credential: Credential, exchange: Exchange): Promise<Answer> {
    let request: ClientRequest | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      if (this.closed) throw new Error('the connection is closed');
      const started = (request = this.start(credential, exchange));
      this.open.add(started);
      return await new Promise<Answer>((resolve, reject) => {
        const silence = (timer = setTimeout(() => {
          this.credentials.closeIdleConnections();
          reject(new Error(`silent for ${exchange.timeoutMs / 1000}s`));
        }, exchange.timeoutMs));
        started.on('error', reject);
        started.on('response', (response) => {
          this.serverClockAheadMs = Date.parse(response.headers.date ?? '') - Date.now() || 0;
          read(response, exchange, silence).then(resolve, reject);
        });
      });
    } catch (error) {
      if (error instanceof ApiError) throw error;
      throw new ApiError(0, `no answer from the API server at ${this.route}: ${describe(error)}`);
    } finally {
      clearTimeout(timer);
      if (request) this.open.delete(request);
      // This does nothing to a request that has been answered in full: its connection is back in the pool.
      request?.destroy();
    }
  }

  private start({ agent, tls, headers }: Credential, exchange: Exchange): ClientRequest {
    const { method, path, body, contentType, signal, permitted } = exchange;
    const { protocol, hostname, port } = this.origin;
    const secure = protocol === 'https:';
    const content = body !== undefined && {
      'Content-Type': contentType ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'),
      'Content-Length': Buffer.byteLength(body),
    };
    const request = (secure ? secureRequest : plainRequest)({
      protocol,
      hostname,
      port,
      servername: tls.servername,
      rejectUnauthorized: tls.rejectUnauthorized,
      agent,
      method,
      signal,
      path: this.prefix + path,
      headers: { Accept: 'application/json', 'User-Agent': CLIENT_NAME, ...headers, ...content },
    });
    if (!permitted) return request.end(body);
    const write = (): void => {
      if (permitted()) request.end(body);
      else request.destroy(new WriteRefusedError());
    };
    return request.once('socket', (socket) => {
      if (socket.connecting) socket.once(secure ? 'secureConnect' : 'connect', write);
      else write();
    });
  }
}

/** When every address of a host fails, Node gives an error with a code and no message. */
function describe(error: unknown): string {
  return messageOf(error) || ((error as NodeJS.ErrnoException).code ?? 'unknown error');
}

function read(
  response: IncomingMessage,
  { onText, maxLength = Infinity }: Exchange,
  silence: NodeJS.Timeout,
): Promise<Answer> {
  const status = response.statusCode ?? 0;
  const succeeded = status >= 200 && status < 300;
  let text = '';
  return new Promise((resolve, reject) => {
    response.setEncoding('utf8');
    response.on('error', reject);
    response.on('end', () => (succeeded ? resolve({ status, text }) : reject(failureOf(response, text))));
    response.on('data', (piece: string) => {
      if (!onText || !succeeded) {
        text += piece;
        if (succeeded && text.length > maxLength) reject(new AnswerTooLongError());
        return;
      }
      silence.refresh();
      try {
        onText(piece);
      } catch (error) {
        response.destroy();
        reject(error instanceof Error ? error : new Error(String(error)));
      }
    });
  });
}

function failureOf({ statusCode = 0, headers }: IncomingMessage, text: string): ApiError {
  const seconds = Number(headers['retry-after']);
  const retryAfterMs = seconds >= 0 ? Math.min(seconds * 1000, MAX_RETRY_AFTER_MS) : undefined;
  const fallback = `the API server answered ${statusCode} ${text.slice(0, MAX_QUOTED_CHARACTERS)}`.trim();
  return new ApiError(statusCode, statusMessage(text) ?? fallback, retryAfterMs);
}

function statusMessage(text: string): string | undefined {
  try {
    const status: unknown = JSON.parse(text);
    return isObject(status) && typeof status.message === 'string' ? status.message : undefined;
  } catch {
    return undefined;
  }
}

/** The parser's own error would quote the text, which may be a Secret. */
export function parseAnswer(text: string): object {
  try {
    const value: unknown = JSON.parse(text);
    if (isObject(value)) return value;
  } catch {
    // Reported below, with any other answer that is no object.
  }
  throw new ApiError(0, 'the answer of the API server is not a JSON object');
}
