/** Which steering extensions Argo CD lets the user invoke, and which of them a control goes through. */
import { useEffect, useState } from 'preact/hooks';
import { STEERING_EXTENSION, type GroupExtension } from '../server/protocol.ts';
import { CallFailed, callProxy, type Subject } from './proxy.ts';

const RETRY_MS = 5000;

/** Undefined until Argo CD has answered for each extension. */
export function useInvocable(subject: Subject, groupExtensions: GroupExtension[]): string[] | undefined {
  const [invocable, setInvocable] = useState<string[]>();
  const extensions = [STEERING_EXTENSION, ...groupExtensions.map(({ extension }) => extension)];
  useEffect(() => {
    const ending = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ask = async (): Promise<void> => {
      const answers = await Promise.all(extensions.map((one) => mayInvoke(one, subject, ending.signal)));
      if (ending.signal.aborted) return;
      if (answers.includes(undefined)) timer = setTimeout(() => void ask(), RETRY_MS);
      if (answers.includes(true) || !answers.includes(undefined))
        setInvocable(extensions.filter((_, at) => answers[at]));
    };
    void ask();
    return () => {
      ending.abort();
      clearTimeout(timer);
    };
  }, [subject, extensions.join()]);
  return invocable;
}

/** Undefined if there was no answer. */
async function mayInvoke(extension: string, subject: Subject, signal: AbortSignal): Promise<boolean | undefined> {
  try {
    await (await callProxy(extension, subject, 'api/steering', { signal })).json();
    return true;
  } catch (error) {
    return error instanceof CallFailed && error.reason !== 'NoAnswer' ? false : undefined;
  }
}
