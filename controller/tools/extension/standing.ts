/** Where an Application's rollout stands. It is polled, since Argo CD's own streams use up most of a browser's six connections. */
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../lib/errors.ts';
import { READING_EXTENSION, type ApplicationAnswer } from '../server/protocol.ts';
import { CallFailed, callProxy, keyOfSubject, type Subject } from './proxy.ts';

const POLL_MS = 5000;
/** For a fault that only an administrator can mend. Argo CD logs every call that it refuses. */
const SLOW_POLL_MS = 60_000;
const TIMEOUT_MS = 15_000;

/** The last answer stays while the server can't be reached. */
export interface Standing {
  answer?: ApplicationAnswer;
  failure?: CallFailed;
}

const news = new EventTarget();

/** For the flyout, whose stream sees a change before the next poll does. */
export function askAgain(): void {
  news.dispatchEvent(new Event('change'));
}

export const isLasting = (failure: unknown): boolean =>
  failure instanceof CallFailed && ['NotPermitted', 'NotConfigured'].includes(failure.reason);

async function ask(subject: Subject, ended: AbortSignal): Promise<Standing> {
  try {
    const signal = AbortSignal.any([ended, AbortSignal.timeout(TIMEOUT_MS)]);
    const response = await callProxy(READING_EXTENSION, subject, 'api/application', { signal });
    return { answer: (await response.json()) as ApplicationAnswer };
  } catch (error) {
    return { failure: error instanceof CallFailed ? error : new CallFailed('NoAnswer', messageOf(error)) };
  }
}

/** With `once`, it stops asking when it has found a rollout. */
export function useStanding(subject: Subject, once = false): Standing {
  const [standing, setStanding] = useState<Standing>({});
  const isDone = once && Boolean(standing.answer?.rollout);
  useEffect(() => {
    if (isDone) return undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let call = new AbortController();
    const stop = (): void => {
      clearTimeout(timer);
      call.abort();
    };
    const poll = (): void => {
      stop();
      if (document.hidden) return;
      const { signal } = (call = new AbortController());
      void ask(subject, signal).then((next) => {
        if (signal.aborted) return;
        setStanding(({ answer }) => (isLasting(next.failure) ? next : { answer, ...next }));
        timer = setTimeout(poll, isLasting(next.failure) ? SLOW_POLL_MS : POLL_MS);
      });
    };
    poll();
    document.addEventListener('visibilitychange', poll);
    news.addEventListener('change', poll);
    return () => {
      stop();
      document.removeEventListener('visibilitychange', poll);
      news.removeEventListener('change', poll);
    };
  }, [keyOfSubject(subject), isDone]);
  return standing;
}
