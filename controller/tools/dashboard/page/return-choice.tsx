/** In the dialog of a rollback to a release: the first step that returns, and what each step then runs. */
import type { VNode } from 'preact';
import type { Control } from '../../controls/control.ts';
import type { Detail } from '../protocol.ts';
import { ReleaseLabel } from './release-label.tsx';
import { returnableFrom } from './subject.ts';

interface Props {
  set: Detail;
  control: Control;
  onChange: (control: Control) => void;
}

export function ReturnChoice({ set, control, onChange }: Props): VNode | null {
  const { to, step: from = 1 } = control;
  if (to === undefined) return null;
  return (
    <>
      <ReleaseLabel set={set} id={to} />
      <label>
        First step to return
        <select value={from} onChange={(event) => onChange({ ...control, step: Number(event.currentTarget.value) })}>
          {returnableFrom(set, to).map((step) => (
            <option key={step} value={step}>
              Step {step}: {set.steps[step - 1]?.selector}
            </option>
          ))}
        </select>
      </label>
      <ul aria-label="What returns">
        {set.steps.map(({ step, release }) => (
          <li key={step} class={step < from || release === to ? 'muted' : undefined}>
            Step {step} {fateOf(release, step < from ? undefined : to)}
          </li>
        ))}
      </ul>
    </>
  );
}

function fateOf(runs: number | undefined, to: number | undefined): string {
  if (to === undefined) return 'does not return';
  if (runs === to) return `runs release ${to} already`;
  return `returns ${runs === undefined ? '' : `from release ${runs} `}to release ${to}`;
}
