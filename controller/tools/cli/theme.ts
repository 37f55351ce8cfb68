/** How states and releases are shown in a terminal. Every state has a sign of its own, so colour is never needed. */
import type { PinnedSource } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { shortRevision } from '../../rollout/release/release.ts';
import type { SetRef } from '../controls/control.ts';
import type { ApplicationState, ReleaseView, SetView, StepView } from '../view/model.ts';
import { styled, type Line, type Span, type Style } from './text.ts';
import type { Action } from '../../api/rollout.ts';

export type State = ApplicationState | SetView['phase'] | NonNullable<ReleaseView['outcome']> | 'Pending' | 'Warning';

const THEME: Record<State, [sign: string, style: Style]> = {
  Passed: ['✔', 'green'],
  Completed: ['✔', 'green'],
  Updating: ['◐', 'cyan'],
  Progressing: ['◐', 'cyan'],
  Failed: ['✖', 'red'],
  Halted: ['✖', 'red'],
  Aborted: ['✖', 'red'],
  RolledBack: ['↩', 'red'],
  Waiting: ['‖', 'yellow'],
  Pending: ['○', 'dim'],
  Excused: ['»', 'yellow'],
  Superseded: ['»', 'dim'],
  Unselected: ['-', 'yellow'],
  Dropped: ['⊘', 'yellow'],
  Warning: ['!', 'red'],
  Unknown: ['?', 'dim'],
};

export function sign(state: State): Span {
  return tinted(state, themeOf(state)[0]);
}

export function tinted(state: State, text: string = state): Span {
  return styled(themeOf(state)[1], text);
}

/** A newer controller may report a state that this command doesn't know. */
function themeOf(state: State): [string, Style] {
  return Object.hasOwn(THEME, state) ? THEME[state] : THEME.Unknown;
}

/** An open step has the look of its release's phase. */
export const STEP_LOOKS: Record<Exclude<StepView['state'], 'Open'>, State> = {
  Passed: 'Passed',
  Waiting: 'Pending',
  Empty: 'Unselected',
  Excused: 'Excused',
  Stopped: 'Pending',
  RolledBack: 'RolledBack',
};

/** `argocd/shop`, or `argocd/shop lane ingress`. */
export function titleOf({ namespace, name, lane }: SetRef): Line {
  const inLane = lane === undefined ? [] : [' lane ', styled('bold', lane)];
  return [styled('dim', `${namespace}/`), styled('bold', name), ...inLane];
}

export const CAUSES: Record<ReleaseView['cause'], string> = {
  Initial: 'first release',
  Spec: 'spec change',
  Commit: 'new commit',
  MovedUp: 'moved up',
  Dependant: 'dependent set',
  Regrouped: 'lanes changed',
};

export function revisionsText(revisions: string[]): string {
  return formatList([...new Set(revisions.map(shortRevision))]);
}

export function sourcesText(sources: PinnedSource[]): string {
  return revisionsText(sources.map(({ revision }) => revision));
}

export function signature({ reason }: Pick<Action, 'reason'>, name: string | undefined): string {
  return `${name ? ` by ${name}` : ''}${reason ? `: ${reason}` : ''}`;
}
