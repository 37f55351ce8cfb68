/** The page's calls to its server. */
import type { SetRef } from '../../controls/control.ts';
import type { ServerDiff } from '../../server/protocol.ts';
import type { StepView } from '../../view/model.ts';
import type { ControlRequest, DiffQuery, Frame, Reply } from '../protocol.ts';

/** Carries a call to the server. Each method rejects, with a message for the user, unless the server answers with success. */
export interface Transport {
  read: (path: string, signal: AbortSignal) => Promise<Response>;
  /** `gate` is the step that the control approves, or promotes into. */
  steer: (path: string, body: string, gate: StepView | undefined) => Promise<Response>;
}

function queryOf(fields: Record<string, string | undefined>): string {
  const given = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]]));
  return new URLSearchParams(given).toString();
}

export async function sendControl(
  transport: Transport,
  request: ControlRequest,
  gate: StepView | undefined,
): Promise<Reply> {
  const response = await transport.steer('api/control', JSON.stringify(request), gate);
  return (await response.json()) as Reply;
}

export async function fetchDiff(transport: Transport, query: DiffQuery, signal: AbortSignal): Promise<ServerDiff> {
  const response = await transport.read(`api/diff?${queryOf({ ...query })}`, signal);
  return (await response.json()) as ServerDiff;
}

/** Fails if the server sends nothing for `silenceMs`. */
export async function* frames(
  transport: Transport,
  set: SetRef | undefined,
  ended: AbortSignal,
  silenceMs: number,
): AsyncGenerator<Frame> {
  const silence = new AbortController();
  const inTime = <T>(answer: Promise<T> | undefined): Promise<T | undefined> => {
    const timer = setTimeout(() => silence.abort(), silenceMs);
    return Promise.resolve(answer).finally(() => clearTimeout(timer));
  };
  const signal = AbortSignal.any([ended, silence.signal]);
  const response = await inTime(transport.read(`api/stream?${queryOf({ ...set })}`, signal));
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
