/** The judges of a set that is, or may become, a pipeline. They take the place of those that assume one release. */
import type { View } from '../knowledge.ts';
import type { Entry } from '../releases/catalog.ts';
import { attemptIn } from '../requests.ts';
import type { Simulation } from '../simulation.ts';
import { PipelineRequests } from './requests.ts';
import { PipelineRollbacks } from './rollbacks.ts';
import { PipelineSteps } from './steps.ts';
import { PipelineWrites } from './writes.ts';

export class Pipeline {
  readonly writes: PipelineWrites;
  readonly steps: PipelineSteps;
  readonly rollbacks: PipelineRollbacks;
  private readonly requests: PipelineRequests;

  constructor(private readonly simulation: Simulation) {
    this.writes = new PipelineWrites(simulation);
    this.steps = new PipelineSteps(simulation);
    this.rollbacks = new PipelineRollbacks(simulation);
    this.requests = new PipelineRequests(simulation);
  }

  judgeStatus(view: View, before, after) {
    const { guarantees } = this.simulation;
    const { catalog } = guarantees;
    guarantees.gates.shownTargets = view.targets;
    if (!before?.release || !after.release) return;
    this.requests.judgeStatus(view, before, after);
    this.steps.judgeStatus(view, before, after);
    if (before.release.id === after.release.id) return;
    // The judges see a regrouped release only with the lane's next reconcile.
    if (view.pipelined && !view.targets && after.release.cause !== 'Regrouped')
      guarantees.fail('G6', 'a release begins while the generator fails');
    this.rollbacks.judgeSuccessor(catalog.get(before.release.id), catalog.get(after.release.id));
  }

  /** A person has approved the release for the step, and nothing has happened since that ends an approval. */
  isApproved(release: Entry, step: number) {
    const { requests, catalog, suspicion } = this.simulation.guarantees;
    return attemptIn(release.stated.actions ?? []).currentActions.some((entry) => {
      const asked = entry.action === 'Approve' && entry.step === step && requests.requestOf(entry);
      if (!asked || asked.version < Math.max(this.steps.regroupedAt, suspicion.raisedAt)) return false;
      return release.pipelined && [...release.targets.keys()].every((name) => !catalog.wasLeftOutSince(release, name));
    });
  }
}
