/** A person who does what the status of a pipeline asks for, once everything is fixed. */
import { make } from '../moves.ts';
import { inFlight } from '../releases/catalog.ts';
import type { Simulation } from '../simulation.ts';

export function helpPipeline(simulation: Simulation) {
  const { status, argo, targets } = simulation;
  const names = [...argo.applications.keys()].sort();
  inFlight(status).forEach((release, which) => {
    const { reason, step } = release.verdict ?? status;
    if (which === 0 && (reason === 'Aborted' || reason === 'RolledBack')) make(simulation, { do: 'retry', which });
    else if (reason === 'Approval') make(simulation, { do: 'approve', step, which });
    // A workload that never starts keeps its step busy for good, unless the step has a deadline.
    else if (reason === 'Progressing' || reason === 'Syncing' || reason === 'Soaking')
      make(simulation, { do: 'abort', which });
    else if (reason === 'ManualSync') {
      const members = targets.filter((target) => target.step === step && names.includes(target.name));
      for (const { name } of members) make(simulation, { do: 'syncByHand', app: names.indexOf(name), to: 'release' });
    }
  });
}
