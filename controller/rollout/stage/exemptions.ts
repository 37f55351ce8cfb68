/** The Applications that no stage waits for: held, skipped, or failed within `maxFailures`. */
import { isAwaited, withEvent, type App, type Apps, type Exemption } from '../application/app.ts';
import { failureOf } from '../application/failure.ts';
import { changeOf } from '../application/previous.ts';
import type { Controls } from '../release/controls.ts';
import { inStep, stepsIn } from '../topology/member.ts';
import type { Stage } from '../topology/stages.ts';

/** A held or tolerated Application catches up later, even if the release is complete by then. A skipped one does not. */
function exempt(app: App, exemption: Exemption): App {
  const behind = exemption !== 'Skipped' && (app.progress !== 'passed' || awaitsChecks(app));
  return { ...(behind ? withEvent(app, { is: 'leftBehind' }) : app), exemption, soaking: false };
}

function awaitsChecks(app: App): boolean {
  const { live, state } = app;
  return isAwaited(app) && live !== undefined && state.verified !== undefined && state.verified !== changeOf(live);
}

export function exemptByControls(app: App, controls: Controls): App {
  if (controls.holds(app.member)) return exempt(app, 'Held');
  return controls.skips(app) ? exempt(app, 'Skipped') : app;
}

/** The failures of a stage are tolerated all together or not at all. */
export function exemptToleratedFailures(all: Apps, stages: Stage[]): Apps {
  if (stages.every(({ gates }) => gates.maxFailures === 0)) return all;
  const failed = all.where(canBeTolerated);
  const counts = stepsIn(failed);
  const tolerated = stages.flatMap(({ step, gates }) =>
    (counts.get(step) ?? Infinity) <= gates.maxFailures ? inStep(failed, step).mapped(exempt, 'Tolerated') : [],
  );
  return tolerated.reduce((apps, inOneStep) => apps.overlaid(inOneStep), all);
}

function canBeTolerated(app: App): boolean {
  return isAwaited(app) && failureOf(app) !== undefined && app.failedPrerequisite?.failure !== 'needsNewerRelease';
}
