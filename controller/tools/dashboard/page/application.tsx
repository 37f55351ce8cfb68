import { Fragment, type VNode } from 'preact';
import type { ApplicationView } from '../../view/model.ts';
import { healthOf, runningOf } from '../../view/words.ts';
import type { Detail } from '../protocol.ts';
import { ControlButton } from './controls.tsx';
import { Dialog } from './dialog.tsx';
import { lookOfApplication } from './facts.tsx';
import { useHost } from './host.tsx';
import { Mark } from './marks.tsx';
import { inLanes, spoken } from './words.ts';

export function ArgocdLink(props: {
  argocdUrl?: string;
  namespace: string;
  name: string;
  text?: string;
}): VNode | null {
  const { argocdUrl, namespace, name, text = 'Open in Argo CD' } = props;
  const isHere = useHost().application === name;
  if (!argocdUrl || isHere) return null;
  const href = `${argocdUrl}/applications/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;
  return (
    <a class="outward" href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
}

interface Props {
  set: Detail;
  application: ApplicationView;
  argocdUrl: string | undefined;
  onClose: () => void;
}

export function ApplicationDialog({ set, application, argocdUrl, onClose }: Props): VNode {
  const { name, step = 0, state, reason, message, problem, sync, cluster, clusterName } = application;
  const facts = {
    Step: step > 0 && step,
    Runs: runningOf(application, (revision) => revision) || 'No known revision',
    Health: healthOf(application),
    Sync: sync,
    Cluster: clusterName ? `${clusterName} (${cluster})` : cluster,
  };
  const held = set.holds.find((hold) => hold.application === name);
  const blocking = step > 0 && state !== 'Passed' && state !== 'Excused';
  return (
    <Dialog title={name} onClose={onClose}>
      <p class="standing">
        <Mark state={lookOfApplication(application)} /> <b>{spoken(reason)}</b>
      </p>
      {message && <p>{message}</p>}
      {problem && problem.reason !== reason && problem.message !== message && <p class="caution">{problem.message}</p>}
      <dl>
        {Object.entries(facts).map(
          ([label, value]) =>
            value && (
              <Fragment key={label}>
                <dt>{label}</dt>
                <dd>{value}</dd>
              </Fragment>
            ),
        )}
      </dl>
      <footer>
        <ArgocdLink argocdUrl={argocdUrl} namespace={set.namespace} name={name} />
        {blocking && (
          <ControlButton control={{ action: 'skip', application: name, release: application.release }}>
            Skip
          </ControlButton>
        )}
        {step > 0 && !held && reason !== 'Held' && (
          <ControlButton control={{ action: 'promote', application: name }}>Promote</ControlButton>
        )}
        {(state !== 'Dropped' || set.setDeleted) && (
          <ControlButton
            control={{ action: held ? 'unhold' : 'hold', application: name }}
            allLanes={held?.lane === undefined}
          >
            {held ? 'Lift hold' : 'Hold'}
          </ControlButton>
        )}
        <ClusterButton set={set} application={application} lane={set.lane} />
        {set.lane !== undefined && <ClusterButton set={set} application={application} />}
      </footer>
    </Dialog>
  );
}

/** Holds the Application's cluster in that lane, or else in the whole set. */
function ClusterButton({
  set,
  application,
  lane,
}: Pick<Props, 'set' | 'application'> & { lane?: string }): VNode | null {
  const { cluster, clusterName } = application;
  if (!cluster) return null;
  const hold = set.holds.find(
    (one) => one.lane === lane && one.cluster !== undefined && [cluster, clusterName].includes(one.cluster),
  );
  return (
    <ControlButton
      control={{ action: hold ? 'unhold' : 'hold', cluster: hold?.cluster ?? cluster }}
      allLanes={lane === undefined}
    >
      {hold ? 'Lift hold on cluster' : 'Hold cluster'}
      {inLanes(set, lane)}
    </ControlButton>
  );
}
