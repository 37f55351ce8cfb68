/** The page's copy of what the server sees, kept up to date. */
import { useEffect, useState } from 'preact/hooks';
import type { SetRef } from '../../controls/control.ts';
import type { ServerDetail, ServerSession } from '../../server/protocol.ts';
import type { ApplicationView, LaneView } from '../../view/model.ts';
import { HEARTBEAT_MS, keyOf, pageKeyOf, type Changes, type Frame, type Session, type Summary } from '../protocol.ts';
import { frames, type Transport } from './api.ts';

const RETRY_MS = 1500;
/** A stream that is silent for this long is given up. Its command may be suspended, which closes no connection. */
const SILENCE_MS = 5 * HEARTBEAT_MS;
/**
 * A browser allows six connections to a server, so a hidden tab connects only briefly at this interval, to update its
 * title.
 */
const HIDDEN_MS = 15_000;

export interface Live {
  link: 'connecting' | 'live' | 'lost';
  /** Why the link is lost, unless the stream simply ended. */
  failure?: unknown;
  /** Inside Argo CD, the session and the detail have more fields. */
  session?: Session & Partial<ServerSession>;
  trouble: string;
  steerable?: boolean;
  setSteerable?: boolean;
  sets: Summary[];
  /** The key of the set or the lane that `detail` describes. */
  about?: string;
  detail?: ServerDetail | null;
  applications: ApplicationView[];
  /** By name. `laneOrder` has the order in which they are shown. */
  lanes: LaneView[];
  laneOrder?: string[] | null;
}

const EMPTY: Live = { link: 'connecting', trouble: '', sets: [], applications: [], lanes: [] };
const collator = new Intl.Collator('en', { numeric: true });

/**
 * Applies the changes, and keeps the items sorted by key. An unchanged item stays the same object, so it is not
 * rendered again.
 */
function patched<T>(items: T[], changes: Changes<T> | undefined, key: (item: T) => string): T[] {
  if (!changes) return items;
  const all = new Map([...items, ...changes.changed].map((item) => [key(item), item]));
  const grown = all.size > items.length;
  for (const gone of changes.removed) all.delete(gone);
  return grown ? [...all.values()].sort((a, b) => collator.compare(key(a), key(b))) : [...all.values()];
}

function withFrame(before: Live, { sets, applications, lanes, ...rest }: Frame): Live {
  const base = rest.session ? EMPTY : before;
  return {
    ...base,
    ...rest,
    link: 'live',
    failure: undefined,
    sets: patched(base.sets, sets, keyOf),
    applications: patched(base.applications, applications, ({ name }) => name),
    lanes: patched(base.lanes, lanes, ({ name }) => name),
  };
}

type Update = (change: (live: Live) => Live) => void;

/** Reads one stream to its end, and resolves to the state of the connection afterwards. */
async function read(
  transport: Transport,
  set: SetRef | undefined,
  signal: AbortSignal,
  update: Update,
): Promise<Live['link']> {
  for await (const frame of frames(transport, set, signal, SILENCE_MS)) {
    const isHeartbeat = Object.keys(frame).length === 0;
    if (!isHeartbeat) update((live) => ({ ...withFrame(live, frame), about: set && pageKeyOf(set) }));
    if (document.hidden) return 'live';
  }
  return 'lost';
}

async function follow(
  transport: Transport,
  set: SetRef | undefined,
  signal: AbortSignal,
  update: Update,
): Promise<void> {
  const unlessEnded: Update = (change) => {
    if (!signal.aborted) update(change);
  };
  while (!signal.aborted) {
    const startedAt = performance.now();
    const outcome = await read(transport, set, signal, unlessEnded).then(
      (link) => ({ link, failure: undefined }),
      (failure: unknown) => ({ link: 'lost' as const, failure }),
    );
    // The server behind Argo CD ends each stream after a while, so that Argo CD checks the user's rights again.
    const ranOut = outcome.link === 'lost' && !outcome.failure && performance.now() - startedAt > RETRY_MS;
    if (ranOut) continue;
    unlessEnded((live) => ({ ...live, ...outcome }));
    await new Promise((resolve) => setTimeout(resolve, document.hidden ? HIDDEN_MS : RETRY_MS));
  }
}

export function useLive(transport: Transport, set: SetRef | undefined): Live {
  const [live, update] = useState(EMPTY);
  const [hidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const listener = (): void => setHidden(document.hidden);
    document.addEventListener('visibilitychange', listener);
    return () => document.removeEventListener('visibilitychange', listener);
  }, []);
  useEffect(() => {
    const ending = new AbortController();
    void follow(transport, set, ending.signal, update);
    return () => ending.abort();
  }, [transport, set?.namespace, set?.name, set?.lane, hidden]);
  return live;
}
