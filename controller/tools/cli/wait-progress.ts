/** What `wait` prints about a verdict: one line, and the commands that lead on. */
import type { SetView } from '../view/model.ts';
import { verdictIn } from '../view/releases.ts';
import { commandsOf } from '../view/suggestions.ts';
import type { Line } from './text.ts';
import { sourcesText, tinted, type State } from './theme.ts';
import type { WaitOutcome } from './wait-outcome.ts';

const ENDS = { done: 'Completed', halted: 'Halted', superseded: 'Superseded' } satisfies Record<string, State>;

export function progressLine(set: SetView, outcome: WaitOutcome): Line {
  const { end, message, release: followed, lane: view = set, lanes } = outcome;
  const { passed, total } = view;
  const current = followed !== undefined || message === view.message;
  const state = end ? ENDS[end] : current ? verdictIn(view, followed).phase : 'Waiting';
  const release = followed ?? view.release;
  const which = release ? `release ${release.id} (${sourcesText(release.sources)})` : '';
  // With several releases in flight, the counts would be about all of them.
  const facts = current ? [which, !view.earlierReleases && `${passed}/${total} passed`].filter(Boolean) : [];
  const lead = view.lane === undefined ? facts.join(', ') : [`Lane ${view.lane}`, ...facts].join(', ');
  return [
    tinted(state, state.padEnd(13)),
    lanes && lanes.awaited > 1 ? `${lanes.done}/${lanes.awaited} lanes done. ` : '',
    lead && `${lead}${current ? '.' : ':'} `,
    message,
  ];
}

export function suggestionsAbout(set: SetView, outcome: WaitOutcome): SetView['suggestions'] {
  const { release, message, lane: view = set } = outcome;
  if (!release) return message === view.message ? view.suggestions : [];
  return view.suggestions.filter(({ control }) => (control.release ?? release.id) === release.id);
}

export function suggestionLines(suggestions: SetView['suggestions']): Line[] {
  return commandsOf(suggestions).map(({ description, command }) => [`${' '.repeat(8)}${description}: ${command}`]);
}
