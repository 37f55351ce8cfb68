import type { Log } from '../../lib/log.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import type { Member } from '../../rollout/topology/member.ts';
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
    if (due.size === 0) return;
    const byStep = members.groupedBy(stepOfMember);
    for (const step of due) {
      const inStep = byStep.get(step) ?? SortedMap.from<Member>();
      const applications = inStep.list(LOGGED_MEMBERS).map(({ name }) => name);
      this.log.info('Step members', { applicationset, step, count: inStep.size, applications });
      logged.add(step);
    }
  }
}

function stepOfMember({ step }: Member): number {
  return step;
}
