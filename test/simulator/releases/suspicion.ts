/**
 * G8 for releases that may hold a stopped change. After `rollback --to`, or the stop of a release that is not the newest, they change
 * none of the steps concerned until a person has said so.
 */
import type { View } from '../knowledge.ts';
import { attemptIn } from '../requests.ts';
import type { Simulation } from '../simulation.ts';
import { inFlight, lastBegunBy, releaseOn, touchedBy } from './catalog.ts';

interface Doubt {
  /** Releases newer than this one are in doubt, from this step on. */
  after: number;
  from: number;
  stopped: number;
  /** The release was not stopped, but was unfinished when the set was split into lanes. No later one is in doubt. */
  split?: boolean;
}

export class Suspicion {
  private doubts: (Doubt & { raisedAt: number })[] = [];
  /** The steps before this one have never been in doubt. */
  earliest = Infinity;
  /** The API server's version when the last doubt arose. */
  raisedAt = 0;

  constructor(private readonly simulation: Simulation) {}

  noteStatus(before, after) {
    for (const release of touchedBy(before, after)) {
      const earlier = inFlight(before).find(({ id }) => id === release.id);
      const actions = release.actions ?? [];
      for (let index = earlier?.actions?.length ?? 0; index < actions.length; index++) {
        this.noteAction(release.id, actions[index], attemptIn(actions.slice(0, index)).stop, { before, after });
      }
      // Every step runs it, so it has either had its approval or changed nothing.
      if (release.completedAt && !earlier?.completedAt)
        this.doubts = this.doubts.filter(({ stopped }) => release.id < stopped);
    }
  }

  noteSplit(id: number, step: number) {
    this.add({ after: id - 1, from: step, stopped: id, split: true });
  }

  /** A write that lands late answers only for the doubts that there were when it was sent. */
  judgeDelivery(name: string, step: number, { release, sentAt }: View) {
    const doubt = this.doubts
      .filter(({ raisedAt }) => raisedAt <= sentAt)
      .find(({ after, from, stopped, split }) => (split ? release.id === stopped : release.id > after) && step >= from);
    if (!doubt) return;
    const cause = doubt.split ? 'the split into lanes' : `the stop of release ${doubt.stopped}`;
    const message = `${name} is given release ${release.id} without an approval, after ${cause}`;
    this.simulation.guarantees.fail(doubt.split ? 'regrouping' : 'G8', message);
  }

  private noteAction(id: number, { action, to, step, givenFor, reason }, stop, { before, after }) {
    const stops = action === 'Abort' || action === 'Rollback';
    if (to !== undefined) this.add({ after: to, from: step ?? 1, stopped: id });
    else if (
      stops &&
      (id < before?.release?.id || (id < after.release.id && this.wasAskedForBefore(after.release, reason)))
    )
      this.add({ after: id, from: this.firstStepConcerned(id, before), stopped: id });
    else if (action === 'Approve' && !givenFor) this.noteApproval(id, step);
    else if (action === 'Redeploy' || (action === 'Retry' && (stop || id > before?.release?.id))) {
      this.doubts = this.doubts.filter(({ stopped }) => id < stopped);
    }
  }

  /** One approval answers every doubt about the release. */
  private noteApproval(id: number, step: number) {
    const answers = this.doubts.some(({ after, from }) => id > after && step >= from);
    if (answers) this.doubts = this.doubts.filter(({ after }) => id <= after);
  }

  /** An earlier request has started the release and put the first step on it, in the same write that takes the stop. */
  private wasAskedForBefore({ actions = [] }, reason: string) {
    const { requests } = this.simulation.guarantees;
    return actions.some((entry) => requests.requestOf(entry)?.version < requests.requestOf({ reason })?.version);
  }

  private add(doubt: Doubt) {
    this.raisedAt = this.simulation.api.version;
    this.doubts.push({ ...doubt, raisedAt: this.raisedAt });
    this.earliest = Math.min(this.earliest, doubt.from);
  }

  /** The first step that runs the release, is on it, or has yet to get as far. */
  private firstStepConcerned(id: number, status) {
    const index = status.steps.findIndex(
      ({ step, queued }) =>
        releaseOn(status, step).id <= id || queued?.includes(id) || (step > 1 && lastBegunBy(status, step) === id),
    );
    return index < 0 ? Infinity : index + 1;
  }
}
