/** Chooses between the verdict on a set and the verdict on its lanes. A set may be split into lanes while `wait` runs. */
import type { PinnedSource } from '../../api/rollout.ts';
import { laneCountOf } from '../view/lane-rows.ts';
import { assertLanesAreRead, missingLane } from '../view/missing-lane.ts';
import { LanesWait, type Lane } from './wait-lanes.ts';
import type { Awaited, WaitOutcome } from './wait-outcome.ts';
import { awaitedRelease } from './wait-pipeline.ts';
import { isAboutToChange, NOT_TAKEN_UP, sourcesThatMayContain, verdictOn } from './wait-verdict.ts';

/** A set at one moment: its view and its Applications, and those of each lane. */
export interface Look extends Lane {
  lanes: Lane[];
}

export class WaitJudge {
  private readonly releaseIn = awaitedRelease();
  private lanes: LanesWait;
  /** The labels of the lanes, as of the last look that had all the awaited ones. */
  private lanesBy?: string;

  constructor(private laneNames: string[] = []) {
    this.lanes = new LanesWait(laneNames);
  }

  /** Fails for a lane that the set lacks, once the controller has taken up the set as it is now. */
  verdict({ view, children, lanes }: Look, awaited: Awaited): WaitOutcome {
    assertLanesAreRead(view);
    // Lanes change only once they have completed. Their Applications may then be in any lane, so all are awaited.
    if (this.lanesBy !== undefined && this.lanesBy !== view.laneSummary?.by.join())
      [this.laneNames, this.lanes, this.lanesBy] = [[], new LanesWait([]), undefined];
    const isStopped = view.phase === 'Halted' && ['InvalidPolicy', 'ReconcileFailed'].includes(view.reason);
    // A LaneRollout that was just made may not have arrived yet.
    const isPartial = view.laneSummary && (view.lanes?.length ?? -1) < laneCountOf(view.laneSummary);
    const missing = this.laneNames.find((name) => !lanes.some((lane) => lane.view.lane === name));
    if (isPartial === true || missing !== undefined) {
      if (isStopped && !isAboutToChange(view)) return { end: 'halted', message: view.message };
      const isEarly = !view.upToDate || view.phase === 'Unknown' || view.reason === 'LaneStarting';
      if (isPartial === true || isEarly || missing === undefined) return { message: NOT_TAKEN_UP };
      throw missingLane(view, missing);
    }
    if (this.laneNames.length > 0) this.lanesBy = view.laneSummary?.by.join();
    if (lanes.length > 0) return this.lanes.verdict(view, lanes, awaited);
    return verdictOn(view, children, { ...awaited, release: this.releaseIn(view) });
  }

  /** The sources whose history could change the last verdict. */
  sourcesToLookUp({ view, lanes }: Look, awaited: Awaited): PinnedSource[] {
    if (lanes.length > 0) return this.lanes.sourcesToLookUp(awaited);
    return sourcesThatMayContain(view, { ...awaited, release: this.releaseIn(view) });
  }
}
