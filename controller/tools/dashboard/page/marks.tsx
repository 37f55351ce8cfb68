/** The small signs of state. Each has a shape of its own, so none depends on its colour. */
import type { VNode } from 'preact';
import type { Summary } from '../protocol.ts';
import { spoken } from './words.ts';

/**
 * `state` is a phase, an outcome, or the state of a step or an Application. The mark is hidden from screen readers,
 * since the state's name is always shown nearby.
 */
export function Mark({ state }: { state: string }): VNode {
  return <span class="mark" data-state={state} aria-hidden="true" />;
}

/** Waiting for a person or a timer calls for more notice than waiting for one's turn. */
export const toneOf = (phase: string): string => (phase === 'Waiting' ? 'Attention' : phase);

export function Badge({ phase, look }: { phase: string; look: string }): VNode {
  return (
    <span class="badge" data-state={toneOf(look)}>
      <Mark state={toneOf(look)} />
      {spoken(phase)}
    </span>
  );
}

export function Meter({ total, passed, updating, failed }: Summary['steps'][number]): VNode {
  const parts = Object.entries({ Passed: passed, Failed: failed, Updating: updating }).filter(([, count]) => count > 0);
  return (
    <span class="meter" aria-hidden="true">
      {parts.map(([state, count]) => (
        <span key={state} data-state={state} style={{ width: `${(100 * count) / total}%` }} />
      ))}
    </span>
  );
}
