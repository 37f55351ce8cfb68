/** A person who does what the status of a pipeline asks for, once everything is fixed. */
import { standingsOf } from '../../../controller/api/stored/lists.ts';
import { specOf } from '../design.ts';
import { make } from '../moves.ts';
import { inFlight, releaseOn } from '../releases/catalog.ts';
import type { Simulation } from '../simulation.ts';

export function helpPipeline(simulation: Simulation, terminated: Set<string>) {
  const { status, argo, guarantees } = simulation;
  const names = [...argo.applications.keys()].sort();
  const stuck = status.blockers.filter(({ message }) => message.includes('argocd app terminate-op'));
  for (const { name } of stuck) {
    terminated.add(name);
    make(simulation, { do: 'terminate', app: names.indexOf(name) });
  }
  if (stuck.length > 0) return;
  for (const { name, message } of status.blockers) {
    if (terminated.delete(name) && message.includes('sync it again'))
      make(simulation, { do: 'syncByHand', app: names.indexOf(name), to: 'release' });
  }
  for (const { step, queued = [], gates = [], maxUpdate } of status.steps) {
    const { verdict } = releaseOn(status, step);
    const which = inFlight(status).findIndex(({ id }) => id === queued[0]);
    const waits = verdict?.phase === 'Halted' && which >= 0 && (gates.includes('approval') || maxUpdate === 0);
    if (waits) make(simulation, { do: 'approve', step, which });
  }
  inFlight(status).forEach((release, which) => {
    const { phase, reason, step } = release.verdict ?? status;
    if (which === 0 && (reason === 'Aborted' || reason === 'RolledBack')) make(simulation, { do: 'retry', which });
    else if (reason === 'Approval') make(simulation, { do: 'approve', step, which });
    // A workload that never starts keeps its step busy for good, unless the step has a deadline.
    else if (phase === 'Progressing' || reason === 'Soaking') make(simulation, { do: 'abort', which });
    else if (reason === 'ManualSync') {
      const targets = guarantees.catalog.membersIn(guarantees.knowledge.view());
      const members = targets.filter((target) => target.step === step && names.includes(target.name));
      // Nobody is asked to sync one that has yet to get the release's spec, or is in a later wave.
      const lacksSpec = (name: string) => {
        const due = guarantees.catalog.get(release.id)?.targets.get(name);
        return due && due.spec !== specOf(argo.applications.get(name).object);
      };
      const isInLaterWave = (name: string) => standingsOf(status)?.get(name)?.reason === 'EarlierWave';
      for (const { name } of members.filter((member) => !lacksSpec(member.name) && !isInLaterWave(member.name)))
        make(simulation, { do: 'syncByHand', app: names.indexOf(name), to: 'release' });
    }
  });
  // The verdict may be that of a dependant, which waits for such a sync.
  if (status.reason !== 'PrerequisiteFailed') return;
  for (const { name } of status.blockers.filter(({ reason }) => reason === 'ManualSync'))
    make(simulation, { do: 'syncByHand', app: names.indexOf(name), to: 'release' });
}
