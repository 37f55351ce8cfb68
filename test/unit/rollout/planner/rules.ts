import { expect } from 'chai';
import type { Event } from './events.ts';
import { Rollout, type SetDescription } from './rollout.ts';

/** By default a set has two steps, dev and prod, with one Application each. Release 1, at commit v1, is complete. */
interface Rule extends SetDescription {
  /** What has happened before. */
  given?: Event[];
  when: Event;
  /** All writes to Applications that follow. */
  writes: string[];
  /** The reason of each Application that is listed. */
  reasons?: Record<string, string>;
  /** The release, the phase and the reason, as in `2 Halted SyncFailed`. */
  rollout: string;
  /** The release that each step runs, and in brackets its queue, as in `4 | 2 (4 3) | 1`. */
  steps?: string;
  warning?: string;
  /** A part of the rollout's message. */
  says?: string;
  /** The Applications that are rendered in consequence, in order. */
  renders?: string[];
  /** The prerequisites that the next plan is woken for. */
  waitsFor?: string[];
}

export function rules(topic: string, table: Record<string, Rule>) {
  describe(`the planner's rules for ${topic}`, () => {
    for (const [
      rule,
      { given = [], when, writes, reasons = {}, rollout, warning, says, renders, steps, waitsFor, ...set },
    ] of Object.entries(table)) {
      it(rule, () => {
        const subject = new Rollout(set);
        subject.play(...given);
        subject.rendered = [];
        const made = subject.play(when);
        const { verdict, progress, warnings } = subject.report;
        const standings = (progress?.standings().list() ?? []).filter(({ name }) => name in reasons);
        expect({
          writes: made,
          reasons: Object.fromEntries(standings.map(({ name, reason }) => [name, reason])),
          rollout: `${subject.model.stored.release.id} ${verdict.phase} ${verdict.reason}`,
        }).to.eql({ writes, reasons, rollout });
        if (steps) expect(progress.steps.map(releasesOf).join(' | ')).to.equal(steps);
        if (says) expect(verdict.message).to.include(says);
        if (renders) expect(subject.rendered).to.eql(renders);
        if (waitsFor) expect(subject.plan.waitedFor).to.have.members(waitsFor);
        if (warning) expect(warnings.map(({ reason }) => reason)).to.include(warning);
      });
    }
  });
}

function releasesOf({ release, queued }) {
  return queued?.length ? `${release} (${queued.join(' ')})` : release;
}
