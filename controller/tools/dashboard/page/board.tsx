/** A set's steps as columns, with a search and a legend that filters. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApplicationView, StepView } from '../../view/model.ts';
import { releaseOn, verdictIn } from '../../view/releases.ts';
import { APPROVAL_WORDS } from '../../view/words.ts';
import type { ServerDetail } from '../../server/protocol.ts';
import type { Detail } from '../protocol.ts';
import { Approvals } from './approvers.tsx';
import { Cells } from './cells.tsx';
import { ControlButton } from './controls.tsx';
import { lookOfApplication } from './facts.tsx';
import { Mark, Meter, toneOf } from './marks.tsx';
import { Queue } from './queue.tsx';
import { ReleaseLabel } from './release-label.tsx';
import { isRollingBack } from './subject.ts';
import { number, spoken } from './words.ts';

const LOOKS = ['Passed', 'Updating', 'Failed', 'Waiting', 'RolledBack', 'Excused', 'Unselected', 'Dropped'];

interface Props {
  set: Detail;
  applications: ApplicationView[];
  onOpen: (name: string) => void;
}

export function Board({ set, applications, onOpen }: Props): VNode {
  const [search, setSearch] = useState('');
  const [only, setOnly] = useState<string>();
  const wanted = search.trim().toLowerCase();
  const shown = applications.filter((application) => {
    const { name, cluster = '', clusterName = '' } = application;
    const found = `${name} ${cluster} ${clusterName}`.toLowerCase().includes(wanted);
    return found && (only === undefined || only === lookOfApplication(application));
  });
  const inSteps = ({ step = 0 }: ApplicationView): boolean => step >= 1 && step <= set.steps.length;
  const others = shown.filter((application) => !inSteps(application));
  const open = ({ target }: MouseEvent): void => {
    const name = (target as Element).closest<HTMLElement>('[data-application]')?.dataset.application;
    if (name) onOpen(name);
  };
  return (
    <section aria-label="Applications">
      <div class="toolbar">
        <input
          type="search"
          aria-label="Find an Application"
          placeholder="Find an Application or cluster"
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        {LOOKS.map((state) => {
          const count = applications.filter((application) => lookOfApplication(application) === state).length;
          return (
            (count > 0 || state === only) && (
              <button
                key={state}
                class="chip"
                aria-pressed={state === only}
                onClick={() => setOnly(state === only ? undefined : state)}
              >
                <Mark state={state} /> {spoken(state)} <b>{number(count)}</b>
              </button>
            )
          );
        })}
      </div>
      <div class="board" onClick={open}>
        {set.steps.map((step) => (
          <Column key={step.step} set={set} step={step} applications={shown.filter((one) => one.step === step.step)} />
        ))}
        {others.length > 0 && (
          <section class="column outside" aria-labelledby="outside">
            <h3 id="outside">{titleOfOthers(set, others)}</h3>
            <Cells applications={others} blockers={set.blockers} />
          </section>
        )}
      </div>
      {shown.length === 0 && (
        <p class="muted">{applications.length > 0 ? 'No Application matches.' : 'The set has no Applications.'}</p>
      )}
    </section>
  );
}

function titleOfOthers({ setDeleted, steps }: Detail, others: ApplicationView[]): string {
  if (setDeleted) return 'Still to be deleted';
  if (others.every(({ state }) => state === 'Dropped')) return 'No longer generated';
  return steps.length > 0 ? 'In no step' : 'All at once';
}

function Column({
  set,
  step,
  applications,
}: {
  set: ServerDetail;
  step: StepView;
  applications: ApplicationView[];
}): VNode {
  const { state, total, passed, unhealthy, approval, selector } = step;
  const elsewhere = set.hidden?.inSteps[step.step - 1] ?? 0;
  const release = releaseOn(set, step);
  const { phase, step: open = 0 } = verdictIn(set, release);
  const tone = state === 'Open' ? toneOf(phase) : unhealthy > 0 ? 'Warning' : state;
  // A release in the queue has its own button.
  const ahead = total > 0 && state !== 'Passed' && step.step >= open && !step.queued?.includes(release?.id ?? 0);
  const word =
    state !== 'Open' ? spoken(state) : phase === 'Halted' ? phase : isRollingBack(release) ? 'Rolling back' : state;
  return (
    <section
      class="column"
      data-state={tone}
      aria-label={`Step ${step.step}`}
      aria-current={state === 'Open' ? 'step' : undefined}
    >
      <header>
        <Mark state={tone} />
        <h3>Step {step.step}</h3>
        <span class="muted">{word}</span>
        <span class="count">
          {number(passed)}/{number(total)}
        </span>
      </header>
      <Meter {...step} />
      {step.release !== undefined && (
        <p class="running">
          <span class="muted">Runs</span> <ReleaseLabel set={set} id={step.release} />
        </p>
      )}
      {selector && <code class="selector">{selector}</code>}
      <Tags step={step} />
      {step.approvers && (state !== 'Passed' || approval === 'Given') && <Approvals counts={step.approvers} />}
      <Cells applications={applications} blockers={set.blockers} />
      {elsewhere > 0 && <p class="elsewhere">{number(elsewhere)} in other projects</p>}
      <Queue set={set} step={step} />
      <footer>
        {ahead && approval && approval !== 'Given' && (
          <ControlButton control={{ action: 'approve', step: step.step, release: release?.id }}>Approve</ControlButton>
        )}
        {total > 0 && <ControlButton control={{ action: 'promote', step: step.step }}>Promote</ControlButton>}
      </footer>
    </section>
  );
}

function Tags({ step }: { step: StepView }): VNode {
  const { total, unhealthy, maxUpdate, gates, approval } = step;
  return (
    <ul class="tags">
      {step.wave !== undefined && (
        <li>
          wave {step.wave} of {step.waves}
        </li>
      )}
      {maxUpdate < total && <li>maxUpdate {number(maxUpdate)}</li>}
      {approval && <li>{APPROVAL_WORDS[approval]}</li>}
      {gates.map((gate) => (gate !== 'approval' || !approval) && <li key={gate}>{gate}</li>)}
      {unhealthy > 0 && <li class="bad">{number(unhealthy)} unhealthy</li>}
    </ul>
  );
}
