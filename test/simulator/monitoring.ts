/** The monitoring system that a policy's checks query. */
import type { Step } from './argocd.ts';
import { releaseOn } from './releases/catalog.ts';
import type { Simulation } from './simulation.ts';

export class Monitoring {
  /** Only that of the whole set counts. */
  down = false;
  hasFailed = false;
  /** The releases that a step was on when its check failed. */
  readonly failedOn = new Set<number>();
  readonly passedChecks: { step: number; startedAt: number }[] = [];
  private readonly answers: (() => void)[] = [];

  constructor(private readonly simulation: Simulation) {}

  /** It measures at once, and the answer takes its time. */
  measure(step: number) {
    const { clock, argo, guarantees, whole } = this.simulation;
    const members = guarantees.knowledge.view().targets?.filter((target) => target.step === step) ?? [];
    const bad = members.some(({ name }) => argo.applications.get(name)?.deployment.has('errors'));
    const result = whole.monitoring.down ? 'Inconclusive' : bad ? 'Failed' : 'Passed';
    if (result === 'Passed') this.passedChecks.push({ step, startedAt: clock.now });
    this.hasFailed ||= result === 'Failed';
    if (result === 'Failed') this.failedOn.add(releaseOn(this.simulation.status, step)?.id);
    clock.note(`      the check of step ${step} is ${result}`);
    return new Promise((resolve) => whole.monitoring.answers.push(() => resolve({ result, message: 'measured' })));
  }

  /** For a lane that goes on with the set's release. */
  continueFrom({ hasFailed, failedOn, passedChecks }: Monitoring) {
    Object.assign(this, structuredClone({ hasFailed, failedOn, passedChecks }));
  }

  addSteps(steps: Step[]) {
    if (this.answers.length === 0) return;
    const take = async () => {
      this.answers.shift()();
      await new Promise(process.nextTick);
    };
    steps.push({ actor: 'monitoring', take });
  }
}
