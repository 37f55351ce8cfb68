/**
 * The buttons that steer a rollout. Each asks for confirmation, and applies to the state that was shown when it was
 * pressed.
 */
import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { Control } from '../../controls/control.ts';
import type { ApplicationView, StepView } from '../../view/model.ts';
import type { Detail } from '../protocol.ts';
import { Confirm, type Question } from './confirm.tsx';
import { gateOf, isAllowed } from './subject.ts';

const TOAST_MS = 8000;

/** Whether this user may send a control. `gate` is the step that it approves, or promotes into. */
export type Permits = (control: Control, gate: StepView | undefined, allLanes: boolean) => boolean;

interface Steering {
  set: Detail;
  /** On a lane's page: whether its set can be steered too. */
  setSteerable: boolean;
  /** The state of the release allows the control, and the user may send it. */
  offers: (control: Control, allLanes?: boolean) => boolean;
  ask: (what: Pick<Question, 'control' | 'allLanes'>, button: Element) => void;
}

/** Absent where the set or the lane can't be steered from here. */
const SteeringContext = createContext<Steering | undefined>(undefined);

/** Undefined if the user may not steer what is on show, or with `allLanes` the whole set. */
export function useSteering(allLanes = false): Steering | undefined {
  const steering = useContext(SteeringContext);
  return allLanes && steering?.set.lane !== undefined && !steering.setSteerable ? undefined : steering;
}

interface Props {
  set: Detail | undefined;
  setSteerable: boolean;
  permits: Permits | undefined;
  applications: ApplicationView[];
  children: ComponentChildren;
}

/**
 * A confirmation dialog stays open if its set disappears, so that the person gets an answer instead of a dialog that
 * vanishes.
 */
export function Steerable({ set, setSteerable, permits, applications, children }: Props): VNode {
  const [question, setQuestion] = useState<Question>();
  const [toast, setToast] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setToast((shown) => (shown === toast ? '' : shown)), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  const origin = useRef<HTMLElement | null>(null);
  // A button such as Approve goes away once it has worked. The focus then moves to the part of the page that had it.
  useEffect(() => {
    if (question || !toast || !origin.current?.isConnected || document.activeElement !== document.body) return;
    origin.current.tabIndex = -1;
    origin.current.focus({ preventScroll: true });
  });
  const ask: Steering['ask'] = (what, button) => {
    origin.current = button.closest<HTMLElement>('section, .page');
    if (set) setQuestion({ set, applications, ...what });
  };
  const offers: Steering['offers'] = (control, allLanes = false) =>
    Boolean(set && isAllowed(set, control) && permits?.(control, gateOf(set, applications, control), allLanes));
  return (
    <SteeringContext.Provider value={set && { set, setSteerable, offers, ask }}>
      {children}
      {question && <Confirm question={question} shown={set} onDone={setToast} onClose={() => setQuestion(undefined)} />}
      <p class="toast" role="status">
        {toast}
      </p>
    </SteeringContext.Provider>
  );
}

interface ButtonProps {
  control: Control;
  /** On a lane's page: the control is for the whole set. */
  allLanes?: boolean;
  tone?: 'primary' | 'danger';
  /** Tells the button from others with the same text, for a screen reader. */
  label?: string;
  children: ComponentChildren;
}

/** Renders nothing if the control is not on offer. */
export function ControlButton({ control, allLanes, tone, label, children }: ButtonProps): VNode | null {
  const steering = useSteering(allLanes);
  if (!steering?.offers(control, allLanes)) return null;
  return (
    <button
      type="button"
      class={tone}
      aria-label={label}
      onClick={(event) => steering.ask({ control, allLanes }, event.currentTarget)}
    >
      {children}
    </button>
  );
}
