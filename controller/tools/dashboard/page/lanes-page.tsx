/** The page of a set that has lanes. */
import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ApplicationView, LaneView } from '../../view/model.ts';
import type { Detail, Session } from '../protocol.ts';
import { ApplicationDialog } from './application.tsx';
import { Cells } from './cells.tsx';
import { ControlButton, useSteering } from './controls.tsx';
import { Dialog } from './dialog.tsx';
import { Heading } from './heading.tsx';
import { LaneGrid } from './lane-grid.tsx';
import { History } from './releases.tsx';
import { Alerts, Notices, StateSummary } from './verdict.tsx';

interface Props {
  set: Detail;
  applications: ApplicationView[];
  lanes: LaneView[];
  order: string[];
  session: Session;
  children?: ComponentChildren;
}

export function LanesPage({ set, applications, lanes, order, session, children }: Props): VNode {
  const ordered = useMemo(() => {
    const byName = new Map(lanes.map((lane) => [lane.name, lane]));
    return order.flatMap((name) => byName.get(name) ?? []);
  }, [lanes, order]);
  const outside = applications.filter(({ lane }) => lane === undefined);
  // A failure that halts a lane is in that lane's row.
  const untold = applications.filter(({ lane, state }) => lane === undefined || state !== 'Failed');
  return (
    <>
      <Heading set={set}>
        <HoldCluster set={set} applications={applications} />
      </Heading>
      <Alerts set={set} applications={untold} />
      <StateSummary set={set} argocdUrl={session.argocdUrl} />
      <Notices set={set} applications={applications} />
      {children}
      <LaneGrid set={set} lanes={ordered} applications={applications} />
      {outside.length > 0 && <Outside set={set} applications={outside} session={session} />}
      {set.history.length > 0 && <History set={set} />}
    </>
  );
}

function HoldCluster({ set, applications }: Pick<Props, 'set' | 'applications'>): VNode | null {
  const [chosen, choose] = useState<string>();
  if (!useSteering()?.offers({ action: 'hold' })) return null;
  const clusters = new Map(applications.map(({ cluster, clusterName }) => [cluster, clusterName ?? cluster]));
  const isHeld = (names: (string | undefined)[]): boolean =>
    set.holds.some(({ cluster }) => cluster !== undefined && names.includes(cluster));
  const free = [...clusters].filter((names) => names[0] !== undefined && !isHeld(names));
  if (chosen !== undefined) free.sort(([, a = ''], [, b = '']) => a.localeCompare(b, 'en', { numeric: true }));
  return (
    <>
      {free.length > 0 && (
        <button type="button" onClick={() => choose('')}>
          Hold a cluster
        </button>
      )}
      {chosen !== undefined && (
        <Dialog title="Hold a cluster in all lanes" onClose={() => choose(undefined)}>
          <label>
            Cluster
            <select autofocus onChange={(event) => choose(event.currentTarget.value)}>
              <option value="">Choose one</option>
              {free.map(([cluster, name]) => (
                <option key={cluster} value={cluster}>
                  {name}
                </option>
              ))}
            </select>
          </label>
          <footer>
            {chosen && (
              <ControlButton control={{ action: 'hold', cluster: chosen }} tone="primary">
                Continue
              </ControlButton>
            )}
          </footer>
        </Dialog>
      )}
    </>
  );
}

/** Such as the Applications that the set no longer generates, once their lane is gone. */
function Outside({ set, applications, session }: Pick<Props, 'set' | 'applications' | 'session'>): VNode {
  const [opened, open] = useState<string>();
  const application = applications.find(({ name }) => name === opened);
  const onClick = ({ target }: MouseEvent): void =>
    open((target as Element).closest<HTMLElement>('[data-application]')?.dataset.application);
  return (
    <>
      <section class="column outside" aria-labelledby="outside" onClick={onClick}>
        <h3 id="outside">In no lane</h3>
        <Cells applications={applications} blockers={set.blockers} />
      </section>
      {application && (
        <ApplicationDialog
          set={set}
          application={application}
          argocdUrl={session.argocdUrl}
          onClose={() => open(undefined)}
        />
      )}
    </>
  );
}
