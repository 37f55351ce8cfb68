/** Each request takes effect once, in the release that it names, or never. */
import type { View } from '../knowledge.ts';
import { inFlight, touchedBy } from '../releases/catalog.ts';
import { attemptIn, type SentRequest } from '../requests.ts';
import type { Simulation } from '../simulation.ts';

const REQUESTED = ['Approve', 'Promote', 'Skip', 'Retry', 'RetryRollback', 'Redeploy', 'Abort', 'Rollback'];
/** These may start the release that then records them. */
const CARRIED = ['Promote', 'Retry', 'Redeploy'];

export class PipelineRequests {
  constructor(private readonly simulation: Simulation) {}

  private get guarantees() {
    return this.simulation.guarantees;
  }

  judgeStatus(view: View, before, after) {
    for (const release of touchedBy(before, after)) this.judgeActions(release, view, before);
    const answered = this.guarantees.requests.live.filter(
      ({ takenIn, generation }) => !takenIn && generation <= (after.observedGeneration ?? 1),
    );
    for (const asked of answered) {
      asked.void = true;
      if ([before, after].every((status) => this.surelyApplies(asked, status))) {
        this.guarantees.fail('request', `a ${asked.action} that applies has no effect`);
      }
    }
  }

  private judgeActions({ id, actions = [] }, view: View, before) {
    const { requests, catalog } = this.guarantees;
    actions.forEach((entry, index) => {
      if (!REQUESTED.includes(entry.action) || entry.by === 'the policy') return;
      const asked = requests.requestOf(entry);
      if (entry.givenFor) {
        if (catalog.get(id)?.pipelined) this.guarantees.fail('approval', `an approval is carried to release ${id}`);
        return;
      }
      const carried = CARRIED.includes(entry.action) && asked?.release < id;
      if (!requests.answers(entry, asked) || !(asked.release === id || carried)) {
        return this.guarantees.fail('G1', `release ${id} records a ${entry.action} that nobody asked of it`);
      }
      const repeated = actions.findIndex(({ reason }) => reason === entry.reason) < index;
      if (repeated || (asked.takenIn ?? id) !== id)
        this.guarantees.fail('request', `a ${asked.action} takes effect twice`);
      if (asked.takenIn) return;
      asked.takenIn = id;
      if (carried && id <= before.release.id)
        this.guarantees.fail('request', `a ${asked.action} acts on another release`);
      this.judgeTaken(asked, carried ? this.actionsBefore(asked, before) : actions.slice(0, index), view);
    });
  }

  /** In the release that the request names. The write that takes it may also take a request that was made after it. */
  private actionsBefore(asked: SentRequest, before) {
    const { requests, catalog } = this.guarantees;
    const stored = inFlight(before).find(({ id }) => id === asked.release)?.actions?.length ?? 0;
    const cameAfter = (entry, index: number) =>
      index >= stored && requests.requestOf(entry)?.generation > asked.generation;
    return (catalog.get(asked.release).stated.actions ?? []).filter((entry, index) => !cameAfter(entry, index));
  }

  private judgeTaken(asked: SentRequest, earlier, view: View) {
    const { action, attempt, named, takenIn, to } = asked;
    const { number, stop } = attemptIn(earlier);
    const fail = (message: string) => this.guarantees.fail('request', message);
    if (asked.void) fail(`an old ${action}, which had no effect, now takes effect`);
    if ((attempt ?? number) !== number) fail(`a ${action} for attempt ${attempt} acts on ${number}`);
    if (action === 'Approve' && stop) fail('a stopped release is approved');
    if (action === 'Rollback' && to === undefined && stop?.action === 'Rollback') fail('a rollback is repeated');
    if (to !== undefined) this.guarantees.returns.judgeTaken(asked, view);
    const { sources = [] } = this.guarantees.catalog.get(takenIn)?.stated ?? {};
    const other = sources.some(({ targetRevision, revision }) => (named?.get(targetRevision) ?? revision) !== revision);
    if (other) fail(`release ${takenIn} is promoted, whose revisions nobody named`);
  }

  /** Only the requests whose loss would hurt most: an approval of a queued release, and a stop. */
  private surelyApplies(asked: SentRequest, status) {
    const { action, attempt, step, to } = asked;
    const release = inFlight(status).find(({ id }) => id === asked.release);
    const { number, stop } = attemptIn(release?.actions ?? []);
    if (!release || (attempt ?? number) !== number) return false;
    if (to !== undefined) return this.guarantees.returns.isOffered(asked, status);
    if (action === 'Abort') return !stop && !release.completedAt;
    if (action === 'Rollback') return !stop;
    const { queued, total } = status.steps[step - 1] ?? {};
    return (
      action === 'Approve' &&
      total > 0 &&
      this.simulation.setup.steps[step - 1].approval &&
      queued?.includes(release.id)
    );
  }
}
