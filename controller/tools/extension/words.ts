/** What the item in the status panel says. */
import { spoken } from '../dashboard/page/words.ts';
import type { RolloutOfApplication } from '../server/protocol.ts';

const PHRASES = new Map([
  ['Approval', 'waits for approval'],
  ['Checking', 'runs its checks'],
  ['Dependency', 'waits for another set'],
  ['Progressing', 'waits to be Healthy'],
  ['Stopped', 'not updated, as the release has stopped'],
  ['SyncWindow', 'waits for a sync window'],
]);

function phraseOf(reason: string): string {
  return PHRASES.get(reason) ?? spoken(reason).replace(/^./, (letter) => letter.toLowerCase());
}

/** As in `Step 3 of 4: waits for approval`. */
export function headlineOf({ phase, reason, step, steps, look, paused }: RolloutOfApplication): string {
  if (reason === 'Aborted' || reason === 'RolledBack') return spoken(reason);
  const remarks = [
    phase === 'Completed' && look === 'Warning' && 'needs a look',
    paused && reason !== 'Paused' && 'paused',
  ];
  const what = [phase === 'Halted' ? `halted (${phraseOf(reason)})` : phraseOf(reason), ...remarks]
    .filter(Boolean)
    .join(', ');
  if (step !== undefined && step > 0) return `Step ${step} of ${steps}: ${what}`;
  return what.replace(/^./, (letter) => letter.toUpperCase());
}

/** The Application's own part, which need not be that of the open step. */
export function ownPartOf({ application: { step = 0, reason }, ...rollout }: RolloutOfApplication): string {
  if (step < 1) return `This Application: ${phraseOf(reason)}`;
  if (step === rollout.step && reason === rollout.reason) return 'This Application is in that step';
  return `This Application, in step ${step}: ${phraseOf(reason)}`;
}

/** A set without steps updates all its Applications at once, which is worth a word only if something stops it. */
export function isWorthShowing({ steps, phase, paused }: RolloutOfApplication): boolean {
  return steps > 0 || phase === 'Halted' || paused;
}
