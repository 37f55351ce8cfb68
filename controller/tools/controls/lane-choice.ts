/** Which lane a request is for, where the person has not named one. No I/O. */
import type { LaneRollout } from '../../api/lane.ts';
import type { Release, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { stopOf } from '../../rollout/release/release.ts';
import { WORST_PHASE_FIRST } from '../../rollout/topology/lanes.ts';
import { lanesByApplication } from '../lookup/lanes.ts';
import { isApproved, verdictOf } from '../lookup/releases.ts';
import { Refusal, refuse, refuseUnknown, type Control } from './control.ts';
import { editForAll } from './edit.ts';
import { AmbiguousRelease, releaseFor, revisionsOf, stepToApprove } from './release-choice.ts';

const MOST_CHOICES = 8;
const MOST_REFUSALS = 3;

export interface LaneControls {
  lane: string;
  controls: Control[];
}

type Reported = LaneRollout & { status: RolloutStatus };

/** The controls all have the same action. Fails with a `Refusal` unless it is plain which lane each is for. */
export function chooseLanes(controls: Control[], all: LaneRollout[], setSpec: RolloutSpec = {}): LaneControls[] {
  const [only, another] = all;
  if (!only) refuse('the controller has yet to make the lanes of this set');
  if (!another) return [{ lane: only.spec.lane, controls }];
  if (controls.every(({ application }) => application !== undefined)) return byApplication(controls, all);

  const rank = ({ status }: Reported): number => WORST_PHASE_FIRST.indexOf(status.phase);
  const lanes = all.filter((lane): lane is Reported => lane.status !== undefined).sort((a, b) => rank(a) - rank(b));
  const refusals = new Map(lanes.map((lane) => [lane, refusalIn(lane, controls, setSpec)]));
  const possible = lanes.filter((lane) => refusals.get(lane) === undefined);
  const needed = possible.filter((lane) => !controls.every((control) => isNeedless(control, lane.status)));
  const [first, ...others] = needed.length > 0 ? needed : possible;
  if (!first) refuseEverywhere(refusals);
  const choices = formatList(
    [first, ...others].map((lane) => describe(lane, controls)),
    MOST_CHOICES,
  );
  if (others.length > 0) refuse(`this could be for several lanes. Name one with --lane: ${choices}`);
  const danger = controls.map((control) => dangerOf(control, first.status)).find(Boolean);
  if (danger) refuse(`${danger}, so name the lane with --lane. It is possible in ${choices}`);
  return [{ lane: first.spec.lane, controls }];
}

function byApplication(controls: Control[], lanes: LaneRollout[]): LaneControls[] {
  const laneOf = lanesByApplication(lanes);
  const chosen = new Map<string, Control[]>();
  for (const control of controls) {
    const { application = '' } = control;
    refuseUnknown('Application', application, laneOf);
    const lane = laneOf.get(application) ?? '';
    chosen.set(lane, [...(chosen.get(lane) ?? []), control]);
  }
  return [...chosen].map(([lane, own]) => ({ lane, controls: own }));
}

/** A lane in which the control lacks only `--release` or `--step` is one that the person may mean. */
function refusalIn({ spec, status }: Reported, controls: Control[], setSpec: RolloutSpec): string | undefined {
  try {
    editForAll(controls, { spec, status, setSpec, now: 0 });
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error instanceof AmbiguousRelease ? undefined : error.message;
    throw error;
  }
}

/** The lane would take the control, and nothing would come of it. */
function isNeedless(control: Control, status: RolloutStatus): boolean {
  if (control.action !== 'approve' || status.earlierReleases?.length) return false;
  const release = releaseFor(control, status);
  return isApproved(status, release, control.step ?? stepToApprove(status, release) ?? 0);
}

/** The lane that the person has in mind may have changed a moment ago, and then a guess would hit another. */
function dangerOf({ action }: Control, { release, earlierReleases = [] }: RolloutStatus): string | undefined {
  if (action === 'abort' || action === 'rollback') return `the set has lanes, and ${action} never guesses one`;
  const isStopped = [release, ...earlierReleases].some((one) => one && stopOf(one));
  return action === 'retry' && isStopped ? 'a retry may redeploy a release that was stopped' : undefined;
}

/** Names the release that the control would be for, which in a pipeline need not be the newest. */
function describe({ spec, status }: Reported, [control]: Control[]): string {
  const release = (control && releaseMeantBy(control, status)) ?? status.release;
  const { reason, step } = release ? verdictOf(status, release) : status;
  const facts = [release && `release ${release.id} at ${revisionsOf(release)}`, step && `step ${step}`, reason];
  return `${spec.lane} (${facts.filter(Boolean).join(', ')})`;
}

function releaseMeantBy(control: Control, status: RolloutStatus): Release | undefined {
  try {
    return releaseFor(control, status);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function refuseEverywhere(refusals: Map<Reported, string | undefined>): never {
  const lanesBy = new Map<string, string[]>();
  for (const [{ spec }, refusal = ''] of refusals) {
    // What follows the first sentence is the lane's whole message.
    const why = refusal.replace(/\. .*/s, '');
    lanesBy.set(why, [...(lanesBy.get(why) ?? []), spec.lane]);
  }
  const causes = [...lanesBy].slice(0, MOST_REFUSALS).map(([why, lanes]) => `. In ${formatList(lanes)}: ${why}`);
  const more = lanesBy.size > MOST_REFUSALS ? '. For another lane, --lane tells why' : '';
  return refuse(`this applies in no lane${causes.join('')}${more}`);
}
