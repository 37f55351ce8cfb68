/** A set's lanes by its steps, with a search and a legend that filters. */
import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ApplicationView, LaneView } from '../../view/model.ts';
import { keyOf, type Detail } from '../protocol.ts';
import { useHost } from './host.tsx';
import { LaneRow } from './lane-row.tsx';
import { kindOf, KINDS, lanesFound, type Kind } from './lane-words.ts';
import { Mark } from './marks.tsx';
import { moveFocus } from './roving.ts';
import { number } from './words.ts';

/** The lanes that need attention come first, so these are the ones to look at. */
const FIRST_ROWS = 100;

interface Choices {
  search: string;
  only?: Kind;
  all?: boolean;
  /** The lane whose link last had the focus. */
  lane?: string;
}

/** By set, so that someone who goes through the lanes that need an approval comes back to that list each time. */
const remembered = new Map<string, Choices>();

interface Props {
  set: Detail;
  lanes: LaneView[];
  applications: ApplicationView[];
}

export function LaneGrid({ set, lanes, applications }: Props): VNode {
  const { open } = useHost();
  const [choices, setChoices] = useState(remembered.get(keyOf(set)) ?? { search: '' });
  remembered.set(keyOf(set), choices);
  const choose = (more: Partial<Choices>): void => setChoices((before) => ({ ...before, ...more }));
  const { search, only, all } = choices;
  const found = lanesFound(search, lanes, applications).filter((lane) => (only ?? kindOf(lane)) === kindOf(lane));
  const shown = all ? found : found.slice(0, FIRST_ROWS);
  const stop = shown.find(({ name }) => name === choices.lane) ?? shown[0];
  const body = useRef<HTMLTableSectionElement>(null);
  useKeptFocus(body, choices.lane !== undefined);
  const openFirst = ({ key }: KeyboardEvent): void => {
    if (key === 'Enter' && found[0]) open({ ...set, lane: found[0].name });
  };
  return (
    <section aria-label="Lanes">
      <div class="toolbar">
        <input
          type="search"
          aria-label="Find a lane"
          placeholder="Find a lane, Application or cluster"
          value={search}
          onInput={(event) => choose({ search: event.currentTarget.value, all: false })}
          onKeyDown={openFirst}
        />
        <Legend lanes={lanes} only={only} onChoose={(kind) => choose({ only: kind, all: false })} />
      </div>
      <table class="lanes" style={{ '--steps': set.steps.length }}>
        <Head set={set} />
        <tbody
          ref={body}
          onKeyDown={(event) => moveFocus(event, 'a')}
          onFocusIn={({ target }) => choose({ lane: (target as HTMLElement).closest('tr')?.dataset.lane })}
        >
          {shown.map((lane) => (
            <LaneRow key={lane.name} lane={lane} set={set} open={open} stop={lane === stop} />
          ))}
        </tbody>
      </table>
      <p class="muted below" aria-live="polite">
        {found.length === 0 && (lanes.length > 0 ? 'No lane matches.' : 'The set has no lanes yet.')}
        {shown.length < found.length && (
          <button type="button" onClick={() => choose({ all: true, lane: found[FIRST_ROWS]?.name })}>
            Show all {number(found.length)} lanes
          </button>
        )}
      </p>
    </section>
  );
}

/**
 * A link loses the focus when its row moves, as it does when the lane's phase changes. The focus then returns to the grid's
 * stop for Tab. So it does after "Show all", and on the way back from a lane's page.
 */
function useKeptFocus(body: RefObject<HTMLElement | null>, isBack: boolean): void {
  const isFirst = useRef(true);
  const root = body.current?.getRootNode() as Document | ShadowRoot | undefined;
  const hadFocus = isFirst.current ? isBack : body.current?.closest('section')?.contains(root?.activeElement ?? null);
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body)
      body.current?.querySelector<HTMLElement>('a[tabindex="0"]')?.focus({ preventScroll: !isFirst.current });
    isFirst.current = false;
  });
}

function Legend(props: { lanes: LaneView[]; only?: Kind; onChoose: (kind: Kind | undefined) => void }): VNode {
  const { lanes, only, onChoose } = props;
  return (
    <>
      {(Object.keys(KINDS) as Kind[]).map((kind) => {
        const count = lanes.filter((lane) => kindOf(lane) === kind).length;
        return (
          (count > 0 || kind === only) && (
            <button
              key={kind}
              class="chip"
              aria-pressed={kind === only}
              onClick={() => onChoose(kind === only ? undefined : kind)}
            >
              <Mark state={KINDS[kind]} /> {kind} <b>{number(count)}</b>
            </button>
          )
        );
      })}
    </>
  );
}

/** A column is narrow, so `env In [prod]` reads `prod`. */
function shortSelector(selector: string): string {
  return selector.replace(/^\S+ In \[([^\]]*)\]$/, '$1');
}

function Head({ set }: { set: Detail }): VNode {
  return (
    <thead>
      <tr>
        <th scope="col" class="lane">
          Lane
        </th>
        {set.steps.map(({ step, selector }) => (
          <th key={step} scope="col" class="step" title={selector}>
            Step {step}
            <code>{shortSelector(selector)}</code>
          </th>
        ))}
        <th scope="col" class="release">
          Release
        </th>
        <th scope="col">State</th>
      </tr>
    </thead>
  );
}
