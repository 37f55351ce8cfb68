/** Takes a confirmation dialog from the press of its button to the moment when it closes. */
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../lib/errors.ts';
import { pageKeyOf, type Detail, type Reply } from '../protocol.ts';
import { closeAllDialogs } from './dialog.tsx';

interface Sending {
  form: RefObject<HTMLFormElement | null>;
  busy: boolean;
  reply?: Reply;
  failure?: string;
  send: (call: () => Promise<Reply>) => void;
}

/** The reply to a control can overtake the frame that has its outcome. */
function isBehind(shown: Detail | undefined, asked: Detail, { outcomeIn }: Reply): boolean {
  if (!outcomeIn || shown?.uid !== asked.uid || pageKeyOf(shown) !== pageKeyOf(outcomeIn.set)) return false;
  return (shown.observedGeneration ?? Infinity) < outcomeIn.generation;
}

/**
 * The dialog stays open until the page shows the outcome. Before that the page's buttons are for the earlier state, and a
 * press would be refused. `asked` is the set as it was when the dialog opened, and `shown` is what the page shows now.
 */
export function useSending(asked: Detail, shown: Detail | undefined, onDone: (message: string) => void): Sending {
  const form = useRef<HTMLFormElement>(null);
  const [state, setState] = useState<Pick<Sending, 'busy' | 'reply' | 'failure'>>({ busy: false });
  const { reply } = state;
  const isDone = reply !== undefined && !isBehind(shown, asked, reply);
  useLayoutEffect(() => {
    if (!isDone) return;
    onDone(reply.message);
    // The outcome shows on the page, so the Application's dialog beneath this one closes too.
    if (form.current) closeAllDialogs(form.current);
  }, [isDone]);
  // The person may have closed the dialog by the time the server answers.
  const send: Sending['send'] = (call) => {
    if (state.busy) return;
    setState({ busy: true });
    call().then(
      (received) => (form.current ? setState({ busy: true, reply: received }) : onDone(received.message)),
      (error: unknown) =>
        form.current ? setState({ busy: false, failure: messageOf(error) }) : onDone(messageOf(error)),
    );
  };
  return { ...state, form, send };
}
