/** A group of Applications: named cards while they are few, and small squares beyond that. */
import { Component, type VNode } from 'preact';
import type { ApplicationView } from '../../view/model.ts';
import { CardFacts, lookOfApplication, titleOf } from './facts.tsx';
import { useHost } from './host.tsx';
import { Mark } from './marks.tsx';
import { moveFocus } from './roving.ts';
import { number } from './words.ts';

const MOST_CARDS = 8;
/** Beside the squares, this many of the Applications that need a look are named. */
const MOST_NAMED = 3;
/** A browser takes seconds to lay out tens of thousands. */
const MOST_SQUARES = 2000;
const RANKS = ['Failed', 'Updating', 'RolledBack', 'Excused'];

interface ItemProps {
  application: ApplicationView;
  square: boolean;
  first: boolean;
  /** The page around is this Application's. It never changes. */
  own: boolean;
}

/** A set may have thousands of items, so an item renders again only when it has changed. */
class Item extends Component<ItemProps> {
  override shouldComponentUpdate(next: ItemProps): boolean {
    const { application, square, first } = this.props;
    return next.application !== application || next.square !== square || next.first !== first;
  }

  override render({ application, square, first, own }: ItemProps): VNode {
    const look = lookOfApplication(application);
    const shared = {
      'data-application': application.name,
      'data-state': look,
      'aria-current': own || undefined,
      tabIndex: first ? 0 : -1,
    };
    if (square) return <button {...shared} class="mark" title={titleOf(application)} />;
    return (
      <button {...shared} class="card">
        <Mark state={look} />
        <span class="name">{application.name}</span>
        <CardFacts application={application} />
      </button>
    );
  }
}

function Group({ applications, square }: { applications: ApplicationView[]; square: boolean }): VNode {
  const own = useHost().application;
  return (
    <div class={square ? 'squares' : 'cards'} onKeyDown={(event) => moveFocus(event, 'button')}>
      {applications.map((application, index) => (
        <Item
          key={application.name}
          application={application}
          square={square}
          first={index === 0}
          own={application.name === own}
        />
      ))}
    </div>
  );
}

/** Those that need a look are the last to be left out. */
function squaresAmong(applications: ApplicationView[]): ApplicationView[] {
  if (applications.length <= MOST_SQUARES) return applications;
  const notable = RANKS.flatMap((look) => applications.filter((one) => lookOfApplication(one) === look));
  const others = applications.filter((one) => !RANKS.includes(lookOfApplication(one)));
  return [...notable, ...others].slice(0, MOST_SQUARES);
}

export function Cells({ applications, blockers }: { applications: ApplicationView[]; blockers: string[] }): VNode {
  const own = useHost().application;
  const many = applications.length > MOST_CARDS;
  const failed = (application: ApplicationView): boolean => lookOfApplication(application) === 'Failed';
  const notable = many
    ? applications.filter((one) => failed(one) || one.name === own || blockers.includes(one.name))
    : [];
  notable.sort((a, b) => Number(b.name === own) - Number(a.name === own) || Number(failed(b)) - Number(failed(a)));
  return (
    <>
      <Group applications={squaresAmong(applications)} square={many} />
      {applications.length > MOST_SQUARES && (
        <p class="muted">{number(applications.length - MOST_SQUARES)} more. Search or filter to see them.</p>
      )}
      {notable.length > 0 && <Group applications={notable.slice(0, MOST_NAMED)} square={false} />}
    </>
  );
}
