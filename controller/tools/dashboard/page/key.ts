/** How the dashboard's page reaches its command: with the key from the link that the command printed. */
import type { Reply } from '../protocol.ts';
import type { Transport } from './api.ts';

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

export const withKey: Transport = {
  read: (path, signal) => call(path, { signal }),
  steer: (path, body) => call(path, { method: 'POST', body }),
};
