import { flagsOf, lookOf } from '../view/alerts.ts';
import { laneCountOf } from '../view/lane-rows.ts';
import type { SetView } from '../view/model.ts';
import { table } from './columns.ts';
import { releasesCell } from './status-releases.ts';
import { elapsed, heading, type Line } from './text.ts';
import { sourcesText, tinted } from './theme.ts';

/** A heading, then a line for each set. No cell is empty or holds a space, so that `awk` can read it. */
export function statusTable(views: SetView[], now: number, withNamespace: boolean): Line[] {
  const titles = heading('NAMESPACE', 'NAME', 'PHASE', 'STEP', 'PASSED', 'RELEASE', 'REVISION', 'SINCE', 'REASON');
  const rows = views.map((view) => {
    const { namespace, name, phase, reason, step, steps, passed, total, release, since, laneSummary } = view;
    const look = lookOf(view);
    const reasons = [...(reason === phase ? [] : [reason]), ...flagsOf(view)].sort(
      (a, b) => Number(b === 'SetDeleted') - Number(a === 'SetDeleted'),
    );
    return [
      namespace,
      name,
      tinted(look, phase),
      step === undefined ? '-' : `${step}/${steps.length}`,
      view.setDeleted || total === 0 ? '-' : `${passed}/${total}`,
      laneSummary ? `lanes:${laneSummary.completed}/${laneCountOf(laneSummary)}` : releasesCell(view),
      sourcesText(release?.sources.slice(0, 1) ?? []) || '-',
      since ? elapsed(since, now) : '-',
      [...reasons, ...(laneSummary?.worst === undefined ? [] : [`lane:${laneSummary.worst}`])].join() || '-',
    ];
  });
  return table(
    [titles, ...rows].map((row) => row.slice(withNamespace ? 0 : 1)),
    3,
  );
}
