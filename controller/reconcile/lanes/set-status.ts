/** The input for the two statuses of a set with lanes. */
import type { Generation } from '../../api/generation.ts';
import type { RolloutStatus, Warning } from '../../api/rollout.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { summaryOf } from '../../rollout/lanes/summary.ts';
import { NOTHING_SELECTED, reportOf, type Report } from '../../rollout/status/report.ts';
import type { RolloutProgress } from '../../rollout/status/rollout-progress.ts';
import type { Subject } from '../lane/problems.ts';
import type { StatusInput } from '../status/input.ts';
import type { JoinedStandings } from './joined-standings.ts';
import type { Lane } from './lane.ts';
import type { Layout } from './layout.ts';
import type { SetWideFindings } from './set-wide.ts';

export interface LanesReport extends Report, Pick<StatusInput, 'revision' | 'degraded' | 'isUnplanned'> {
  lanes: NonNullable<RolloutStatus['lanes']>;
}

/** It rests on what the lanes have stored, so it is the same after a restart. Only the messages for Argo CD's UI need a plan. */
export function reportOfLanes(
  { set, config }: Subject,
  {
    lanes,
    layout,
    generation,
    standings,
  }: { lanes: Lane[]; layout: Layout; generation: Generation; standings: JoinedStandings },
  { unselected, nothingIsSelected, warnings: ofSteps }: SetWideFindings,
  warnings: Warning[],
): LanesReport {
  const statuses = lanes.map(({ name, rollout, reconciler }) => ({
    name,
    status: rollout?.status,
    failure: reconciler.statuses.failure?.verdict,
    store: reconciler.store,
  }));
  const summary = summaryOf(statuses, layout.by, config.steps.length, set.metadata.generation);
  const planned = new Map(lanes.map(({ name, reconciler }) => [name, reconciler.last?.findings.progress]));
  const { verdict, step, steps, blockers, heldDeletion, revision, degraded } = summary;
  const progress: RolloutProgress = {
    ...{ verdict, step, steps, blockers, severalReleases: false },
    standings: () =>
      standings.of(
        statuses.map(({ name, status, store }) => ({ name, standings: store.standingsIn(status) })),
        layout,
      ),
    explain: (name) => planned.get(layout.laneOf(name) ?? '')?.explain(name),
  };
  // Under `Finish`, a lane may still roll out an Application that the newest commit takes out of its step.
  const inSteps = unselected.length > 0 && !nothingIsSelected ? progress.standings() : undefined;
  const report = reportOf(
    {
      ...{ config, heldDeletion, warnings: [...ofSteps, ...summary.warnings, ...warnings] },
      unselected: unselected.filter((name) => !inSteps?.has(name)),
      diff: { errors: generation.errors, invalid: SortedMap.from(), dropped: [] },
      ...(nothingIsSelected ? { halted: NOTHING_SELECTED } : { progress }),
    },
    undefined,
  );
  return {
    ...{ ...report, revision, degraded, lanes: summary.lanes },
    fault: report.fault ?? summary.fault,
    isUnplanned: (name) => planned.has(layout.laneOf(name) ?? '') && !planned.get(layout.laneOf(name) ?? ''),
  };
}
