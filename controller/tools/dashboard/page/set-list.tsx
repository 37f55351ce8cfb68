import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { keyOf, type Summary } from '../protocol.ts';
import { linkTo } from './address.ts';
import { lanesText } from './lane-words.ts';
import { Mark, Meter, toneOf } from './marks.tsx';
import { moveFocus } from './roving.ts';
import { number, spoken } from './words.ts';

export const GRAVEST_FIRST: Summary['look'][] = ['Halted', 'Warning', 'Waiting', 'Progressing', 'Unknown', 'Completed'];

interface Props {
  sets: Summary[];
  selected: string | undefined;
  namespaced: boolean;
}

export function SetList({ sets, selected, namespaced }: Props): VNode {
  const [filter, setFilter] = useState('');
  const wanted = filter.trim().toLowerCase();
  const matching = sets.filter((set) =>
    `${namespaced ? keyOf(set) : set.name} ${whereItIs(set)} ${set.lanes ? lanesText(set.lanes) : ''}`
      .toLowerCase()
      .includes(wanted),
  );
  const shown = GRAVEST_FIRST.flatMap((look) => matching.filter((set) => set.look === look));
  const stop = shown.find((set) => keyOf(set) === selected) ?? shown[0];
  return (
    <nav aria-label="ApplicationSets">
      <input
        type="search"
        aria-label="Filter sets"
        placeholder={`Filter ${number(sets.length)} ${sets.length === 1 ? 'set' : 'sets'}`}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      <ul onKeyDown={(event) => moveFocus(event, 'a')}>
        {shown.map((set) => (
          <li key={keyOf(set)}>
            <a
              href={linkTo(set)}
              aria-current={keyOf(set) === selected ? 'page' : undefined}
              tabIndex={set === stop ? 0 : -1}
            >
              <Mark state={toneOf(set.look)} />
              <span class="name">
                {namespaced && <span class="muted">{set.namespace}/</span>}
                {set.name}
              </span>
              <span class="muted count">{set.total > 0 && `${number(set.passed)}/${number(set.total)}`}</span>
              <span class="muted why">{whereItIs(set)}</span>
              {set.lanes && <LaneCounts counts={set.lanes} />}
              <span class="meters">
                {(set.steps.length > 0 ? set.steps : [{ ...set, updating: 0, failed: 0 }]).map((step, index) => (
                  <Meter key={index} {...step} />
                ))}
              </span>
            </a>
          </li>
        ))}
      </ul>
      {sets.length > 0 && shown.length === 0 && <p class="muted">No set matches.</p>}
    </nav>
  );
}

/** A line never breaks between a count and its word. */
function LaneCounts({ counts }: { counts: NonNullable<Summary['lanes']> }): VNode {
  const parts = lanesText(counts).split(/(?<=[,:] )/);
  return (
    <span class="muted why lane-counts">
      {parts.map((part, index) => (
        <span key={index}>{part}</span>
      ))}
    </span>
  );
}

function whereItIs({ phase, reason, step, setDeleted, flags }: Summary): string {
  const where = step === undefined ? phase : `${phase} at step ${step}`;
  const reasons = [...(reason === phase ? [] : [reason]), ...flags].map(spoken);
  return [...(setDeleted ? [] : [where]), ...reasons].join(' · ');
}
