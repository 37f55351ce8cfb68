/**
 * The buttons that steer a rollout. Each asks for confirmation, and applies to the state that was shown when it was
 * pressed.
 */
import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { Control } from '../../controls/control.ts';
import type { ApplicationView } from '../../view/model.ts';
import type { Detail } from '../protocol.ts';
import { Confirm, type Question } from './confirm.tsx';
import { isAllowed } from './subject.ts';

const TOAST_MS = 8000;

/** Absent where the set can't be steered from here. */
export const Steering = createContext<{ set: Detail; ask: (control: Control, button: Element) => void } | undefined>(
  undefined,
);

interface Props {
  set: Detail | undefined;
  applications: ApplicationView[];
  children: ComponentChildren;
}

/**
 * A confirmation dialog stays open if its set disappears, so that the person gets an answer instead of a dialog that
 * vanishes.
 */
export function Steerable({ set, applications, children }: Props): VNode {
  const [question, setQuestion] = useState<Question>();
  const [toast, setToast] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setToast(''), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  const origin = useRef<HTMLElement | null>(null);
  // A button such as Approve goes away once it has worked. The focus then moves to the part of the page that had it.
  useEffect(() => {
    if (question || !toast || !origin.current?.isConnected || document.activeElement !== document.body) return;
    origin.current.tabIndex = -1;
    origin.current.focus({ preventScroll: true });
  });
  const ask = (control: Control, button: Element): void => {
    origin.current = button.closest<HTMLElement>('section, main');
    if (set) setQuestion({ set, applications, control });
  };
  return (
    <Steering.Provider value={set && { set, ask }}>
      {children}
      {question && <Confirm question={question} onDone={setToast} onClose={() => setQuestion(undefined)} />}
      <p class="toast" role="status">
        {toast}
      </p>
    </Steering.Provider>
  );
}

interface ButtonProps {
  control: Control;
  tone?: 'primary' | 'danger';
  /** Tells the button from others with the same text, for a screen reader. */
  label?: string;
  children: ComponentChildren;
}

/** Renders nothing if the state of the release does not allow the control. */
export function ControlButton({ control, tone, label, children }: ButtonProps): VNode | null {
  const steering = useContext(Steering);
  if (!steering || !isAllowed(steering.set, control)) return null;
  return (
    <button
      type="button"
      class={tone}
      aria-label={label}
      onClick={(event) => steering.ask(control, event.currentTarget)}
    >
      {children}
    </button>
  );
}
