import type { Log } from '../../lib/log.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { inStep, type Member } from '../../rollout/topology/member.ts';
import type { Step } from '../../rollout/topology/steps.ts';

const LOGGED_MEMBERS = 500;

/** Logs the Applications of each step, at first and whenever they change. */
export class StepLog {
  private members = SortedMap.from<Member>();
  private readonly logged = new Set<number>();

  constructor(private readonly log: Log) {}

  update(applicationset: string, steps: Step[], members: SortedMap<Member>): void {
    const { members: before, logged } = this;
    this.members = members;
    const due = new Set(steps.map(({ number }) => number).filter((step) => !logged.has(step)));
    for (const name of members.changedSince(before)) {
      const [from, to] = [before.get(name)?.step, members.get(name)?.step];
      for (const step of from === to ? [] : [from, to]) if (step !== undefined) due.add(step);
    }
    for (const step of due) {
      const ofStep = inStep(members, step);
      const applications = ofStep.names(LOGGED_MEMBERS);
      this.log.info('Step members', { applicationset, step, count: ofStep.size, applications });
      logged.add(step);
    }
  }
}
