/** The page's calls to its server. */
import type { SetRef } from '../../controls/control.ts';
import type { DiffLookup } from '../../view/model.ts';
import type { ControlRequest, DiffQuery, Frame, Reply } from '../protocol.ts';

const KEY = 'rollingsync.key';

export class KeyRefused extends Error {}

/** Moves the key from the address to this origin's storage, where other tabs find it and no screenshot shows it. */
export function takeKey(): boolean {
  const key = /^#key=([\w-]+)$/.exec(location.hash)?.[1];
  if (!key) return false;
  localStorage.setItem(KEY, key);
  history.replaceState(null, '', location.pathname);
  return true;
}

async function call(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(path, { ...init, headers: { Authorization: `Bearer ${localStorage.getItem(KEY)}` } });
  if (response.ok) return response;
  const { message } = (await response.json()) as Reply;
  throw response.status === 401 ? new KeyRefused(message) : new Error(message);
}

function queryOf(fields: Record<string, string | undefined>): string {
  const given = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]]));
  return new URLSearchParams(given).toString();
}

export async function sendControl(request: ControlRequest): Promise<string> {
  const response = await call('api/control', { method: 'POST', body: JSON.stringify(request) });
  return ((await response.json()) as Reply).message;
}

export async function fetchDiff(query: DiffQuery, signal: AbortSignal): Promise<DiffLookup> {
  const response = await call(`api/diff?${queryOf({ ...query })}`, { signal });
  return (await response.json()) as DiffLookup;
}

/** Fails if the server sends nothing for `silenceMs`. */
export async function* frames(set: SetRef | undefined, ended: AbortSignal, silenceMs: number): AsyncGenerator<Frame> {
  const silence = new AbortController();
  const inTime = <T>(answer: Promise<T> | undefined): Promise<T | undefined> => {
    const timer = setTimeout(() => silence.abort(), silenceMs);
    return Promise.resolve(answer).finally(() => clearTimeout(timer));
  };
  const signal = AbortSignal.any([ended, silence.signal]);
  const response = await inTime(call(`api/stream?${queryOf({ ...set })}`, { signal }));
  const reader = response?.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  try {
    for (let chunk = await inTime(reader?.read()); chunk && !chunk.done; chunk = await inTime(reader?.read())) {
      const lines = (unfinished + chunk.value).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) yield JSON.parse(line) as Frame;
    }
  } finally {
    reader?.cancel().catch(() => undefined);
  }
}
