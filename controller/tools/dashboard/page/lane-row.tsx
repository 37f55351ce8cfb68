/** One lane in the grid. */
import { Component, type VNode } from 'preact';
import type { SetRef } from '../../controls/control.ts';
import type { LaneView } from '../../view/model.ts';
import { PageLink, type Host } from './host.tsx';
import { flagsOfLane, kindOf, KINDS } from './lane-words.ts';
import { Mark, Meter, toneOf } from './marks.tsx';
import { number, shortRevision, spoken } from './words.ts';

interface Props {
  lane: LaneView;
  set: SetRef;
  open: Host['open'];
  /** It is the grid's stop for Tab. */
  stop: boolean;
}

/** A set may have hundreds of lanes, so a row renders again only when it has changed. */
export class LaneRow extends Component<Props> {
  override shouldComponentUpdate({ lane, stop }: Props): boolean {
    return lane !== this.props.lane || stop !== this.props.stop;
  }

  override render({ lane, set, open, stop }: Props): VNode {
    const { name, phase, reason, message, release, revision } = lane;
    const tone = KINDS[kindOf(lane)];
    const page = { namespace: set.namespace, name: set.name, lane: name };
    // The whole row leads to the lane, unless its text is being selected.
    const onClick = ({ target }: MouseEvent): void => {
      if (!(target as Element).closest('a') && !getSelection()?.toString()) open(page);
    };
    return (
      <tr data-lane={name} data-state={tone} onClick={onClick}>
        <th scope="row">
          <PageLink to={page} tabIndex={stop ? 0 : -1}>
            <Mark state={tone} />
            <bdi>{name}</bdi>
          </PageLink>
        </th>
        {lane.steps.map((step) => (
          <Cell key={step.step} step={step} lane={lane} />
        ))}
        <td>
          {release !== undefined && `#${release} `}
          {revision && <code title={revision}>{shortRevision(revision)}</code>}
        </td>
        <td>
          <b class={phase === 'Completed' ? 'muted' : undefined}>{spoken(reason)}</b>
          {flagsOfLane(lane).map((flag) => (
            <span key={flag} class="flag">
              {flag}
            </span>
          ))}
          {reason !== 'Completed' && (
            <p class="muted" title={message}>
              {message.replace(/^Step \d+: /, '')}
            </p>
          )}
        </td>
      </tr>
    );
  }
}

function Cell({ step, lane: { phase, release: newest } }: { step: LaneView['steps'][number]; lane: LaneView }): VNode {
  const { state, total, passed, failed, unhealthy, wave, waves } = step;
  if (total === 0)
    return (
      <td class="muted" aria-label="No Applications">
        –
      </td>
    );
  const older = step.release === newest ? undefined : step.release;
  const isOpen = state === 'Open';
  const tone = isOpen ? toneOf(phase) : unhealthy + failed > 0 ? 'Warning' : state;
  const words = [
    spoken(isOpen ? phase : state),
    `${passed} of ${total} passed`,
    failed > 0 && `${failed} failed`,
    wave && `wave ${wave} of ${waves}`,
    older && `on release ${older}`,
  ]
    .filter(Boolean)
    .join(', ');
  return (
    <td title={words} aria-label={words}>
      <div class={isOpen ? 'cell open' : 'cell'} data-state={tone}>
        <Mark state={tone} />
        <span>
          {number(passed)}/{number(total)}
        </span>
        {wave !== undefined && (
          <small>
            wave {wave}/{waves}
          </small>
        )}
        {older !== undefined && <small>#{older}</small>}
        {(isOpen || failed > 0) && <Meter {...step} />}
      </div>
    </td>
  );
}
