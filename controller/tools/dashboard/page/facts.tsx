/** The three facts about an Application, as the page words them: where it stands, what it runs, and how it is now. */
import type { VNode } from 'preact';
import type { ApplicationView } from '../../view/model.ts';
import { healthOf, runningOf } from '../../view/words.ts';
import { shortRevision, spoken } from './words.ts';

/** Whatever its place in the release, an Application with a problem looks failed. */
export function lookOfApplication({ state, reason, problem }: ApplicationView): string {
  return problem ? 'Failed' : reason === 'RolledBack' ? reason : state;
}

export function titleOf(application: ApplicationView): string {
  const running = runningOf(application, shortRevision);
  const facts = [spoken(application.reason), running && `runs ${running}`, healthOf(application)];
  return `${application.name}: ${[...new Set(facts)].filter(Boolean).join(' · ')}`;
}

/** With these reasons the cause is in another Application, which only the message names. */
const WAITS_FOR_ANOTHER = ['Prerequisite', 'PrerequisiteFailed'];

export function CardFacts({ application }: { application: ApplicationView }): VNode {
  const running = runningOf(application, shortRevision);
  const [standing, health] = [spoken(application.reason), healthOf(application)];
  return (
    <>
      {standing !== health && <span class="why">{standing}</span>}
      {WAITS_FOR_ANOTHER.includes(application.reason) && application.message && (
        <span class="chain">{application.message}</span>
      )}
      <span class={application.problem ? 'health bad' : 'health'}>{health}</span>
      {running && (
        <span class="runs">
          runs <code>{running}</code>
        </span>
      )}
    </>
  );
}
