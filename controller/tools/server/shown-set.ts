/** The views of a set and of its lanes, as one project sees them. Of Applications in other projects they have only counts. */
import type { Pause } from '../../api/rollout.ts';
import type { Control } from '../controls/control.ts';
import { laneRowOf } from '../view/lane-rows.ts';
import type { ApplicationView, SetView, StepView, Suggestion } from '../view/model.ts';
import { pick, type EveryField } from './allow-list.ts';
import { Audience, type Rules, type WholeSet } from './audience.ts';
import { ASK_FOR_MORE, messageOfApplication, messageOfVerdict, messageOfWarning } from './messages.ts';
import type { Hidden } from './protocol.ts';
import { isAllInReach, whyOutOfReach } from './reach.ts';
import { shownReleases } from './shown-releases.ts';

type HoldView = SetView['holds'][number];

export interface ShownView extends SetView {
  hidden?: Hidden;
}

export class ShownSet {
  readonly audience: Audience;
  private readonly lanes: Map<string | undefined, SetView>;
  private readonly views = new Map<SetView, ShownView>();

  constructor(
    project: string,
    readonly whole: WholeSet,
    rules: Rules,
  ) {
    this.audience = new Audience(project, whole, rules);
    this.lanes = new Map(whole.lanes.map((view) => [view.lane, view]));
  }

  /** The set's view or a lane's, with nothing left out. Undefined for a lane that the project does not see. */
  source(lane?: string): SetView | undefined {
    if (lane === undefined) return this.whole.view;
    return this.audience.seesLane(lane) ? this.lanes.get(lane) : undefined;
  }

  view(lane?: string): ShownView | undefined {
    const source = this.source(lane);
    if (!source) return undefined;
    const view = this.views.get(source) ?? this.show(source);
    this.views.set(source, view);
    return view;
  }

  private show(view: SetView): EveryField<ShownView> {
    const { audience } = this;
    const { seesAll } = audience;
    const { unattended, pause, heldDeletion, laneSummary } = view;
    const hidden = audience.hiddenIn(view);
    const applications = view.applications.filter(({ name }) => audience.sees(name)).map(shownApplication);
    const isInReach = !hidden || isAllInReach(hidden);
    const offers = (action: Control['action']): boolean => isInReach || action === 'approve' || action === 'skip';
    return {
      hidden,
      ...pick(view, 'name', 'namespace', 'lane', 'uid', 'setDeleted', 'strategy', 'reportedBy', 'policy'),
      ...pick(view, 'upToDate', 'controlsBlocked'),
      ...pick(view, 'phase', 'reason', 'since', 'step', 'passed', 'total', 'unhealthy', 'soakEndsAt'),
      ...pick(view, 'paused', 'pausedBy', 'observedGeneration'),
      ...shownReleases(view, { audience, applications, offers }),
      message: messageOfVerdict(view, applications, audience),
      unattended: unattended && {
        reason: unattended.reason,
        message: `No controller keeps this status current. ${ASK_FOR_MORE}`,
      },
      suggestions: view.suggestions.flatMap((suggestion) => this.shownSuggestion(suggestion) ?? []),
      allowedRequests: view.allowedRequests.filter(offers),
      pause: pause && shownPause(pause, audience),
      holds: view.holds.filter((hold) => audience.seesSubjectOf(hold)).map((hold) => shownHold(hold, audience)),
      heldDeletion: heldDeletion && {
        token: seesAll ? heldDeletion.token : '',
        count: heldDeletion.count,
        applications: heldDeletion.applications.filter((name) => audience.sees(name)),
      },
      laneSummary: laneSummary && {
        ...pick(laneSummary, 'by', 'halted', 'waiting', 'progressing', 'completed'),
        worst: audience.seesLane(laneSummary.worst ?? '') ? laneSummary.worst : undefined,
      },
      lanes: view.lanes?.flatMap(({ name }) => this.view(name) ?? []).map(laneRowOf),
      steps: view.steps.map((step) => shownStep(step, audience)),
      applications,
      blockers: view.blockers.filter((name) => audience.sees(name)),
      warnings: view.warnings.map((one) => ({ reason: one.reason, message: messageOfWarning(one, audience) })),
    };
  }

  /** Apart from its caution, a suggestion names only its lane, its control's subject, and for a redeploy the revisions. */
  private shownSuggestion(suggestion: Suggestion): EveryField<Suggestion> | undefined {
    const { audience } = this;
    const { control, lane, description, caution } = suggestion;
    const target = this.source(lane);
    if (!target || !audience.seesSubjectOf(control)) return undefined;
    if (whyOutOfReach(control, audience.hiddenIn(target), target.applications) !== undefined) return undefined;
    const hasOwnWords = audience.seesAll || control.action !== 'redeploy';
    return {
      ...pick(suggestion, 'command', 'review', 'lane', 'control'),
      description: hasOwnWords ? description : 'Deploy it again',
      caution: audience.seesAll
        ? caution
        : caution && 'This lets through a change that has failed, or was never tried.',
    };
  }
}

/** What a person gives as a reason may name any Application of the set. */
function shownPause(pause: Pause, { seesAll }: Audience): EveryField<Pause> {
  return { ...pick(pause, 'at', 'by', 'verified', 'via'), reason: seesAll ? pause.reason : undefined };
}

function shownHold(hold: HoldView, { seesAll }: Audience): EveryField<HoldView> {
  return {
    ...pick(hold, 'application', 'cluster', 'lane', 'by', 'user', 'via'),
    reason: seesAll ? hold.reason : undefined,
  };
}

function shownApplication(application: ApplicationView): EveryField<ApplicationView> {
  return {
    ...pick(application, 'name', 'lane', 'step', 'state', 'reason', 'sync', 'health', 'problem'),
    ...pick(application, 'revisions', 'partlyApplied', 'release', 'runsRelease', 'atOtherRevision', 'unchangedAt'),
    ...pick(application, 'partlyAppliedEarlier', 'cluster', 'clusterName'),
    message: messageOfApplication(application),
    // It may be in a project that the caller can't see.
    failedPrerequisite: undefined,
  };
}

function shownStep(step: StepView, audience: Audience): EveryField<StepView> {
  return {
    ...pick(step, 'step', 'state', 'release', 'onRelease', 'rollbackStops', 'queued', 'gates', 'approval'),
    ...pick(step, 'total', 'passed', 'updating', 'failed', 'unhealthy', 'maxUpdate', 'waves', 'wave'),
    ...pick(step, 'approvers', 'startedAt', 'finishedAt', 'stoppedAt'),
    // The values of labels are often the names of Applications or clusters.
    selector: audience.seesAll ? step.selector : '',
    members: audience.membersOf(step),
  };
}
