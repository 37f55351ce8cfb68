/** What the people of one project may know of a set. */
import { createHmac } from 'node:crypto';
import type { ApplicationSet } from '../../api/applicationset.ts';
import type { Hold, PinnedSource } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { sourceKey, trackedSources } from '../../argocd/application/sources.ts';
import { laneCountOf } from '../view/lane-rows.ts';
import type { SetView } from '../view/model.ts';
import type { Hidden } from './protocol.ts';

/** A set as it is at one moment, with nothing left out. */
export interface WholeSet {
  set: ApplicationSet;
  view: SetView;
  lanes: SetView[];
  children: Observed[];
}

export interface Rules {
  steerAcrossProjects: boolean;
  /** For `membersOf`. */
  key: string;
}

export const projectOf = ({ spec }: Observed): string => spec.project || 'default';

export class Audience {
  /** Every Application of the set is in the project. */
  readonly seesAll: boolean;
  private readonly applications = new Set<string>();
  private readonly clusters = new Set<string>();
  private readonly sources = new Set<string>();
  private readonly lanes = new Set<string>();

  constructor(
    project: string,
    { set, view, children }: WholeSet,
    private readonly rules: Rules,
  ) {
    const lives = new Map(children.map((live) => [live.name, live]));
    const projectOfNew = fixedProjectOf(set);
    for (const { name, lane, cluster, clusterName } of view.applications) {
      const live = lives.get(name);
      if ((live ? projectOf(live) : projectOfNew) !== project) continue;
      this.applications.add(name);
      if (lane !== undefined) this.lanes.add(lane);
      for (const known of [cluster, clusterName]) if (known) this.clusters.add(known);
      for (const source of live ? trackedSources(live.spec) : []) this.sources.add(sourceKey(source));
    }
    // A lane that has just begun lists no Application yet.
    const knowsLanes = projectOfNew === project || this.lanes.size >= laneCountIn(view);
    this.seesAll = knowsLanes && this.applications.size === view.applications.length;
    // A hold may give the name of a cluster that the Applications give by its server.
    const holds = this.seesAll ? [view, ...(view.lanes ?? [])].flatMap((one) => one.holds) : [];
    for (const { cluster } of holds) if (cluster) this.clusters.add(cluster);
  }

  /** False also for an Application that the set once had, since its project is no longer known. */
  sees(application: string): boolean {
    return this.applications.has(application);
  }

  seesSubjectOf({ application, cluster }: Pick<Hold, 'application' | 'cluster'>): boolean {
    return (
      (application === undefined || this.sees(application)) && (cluster === undefined || this.clusters.has(cluster))
    );
  }

  seesLane(lane: string): boolean {
    return this.seesAll || this.lanes.has(lane);
  }

  seesSource(source: PinnedSource): boolean {
    return this.sources.has(sourceKey(source));
  }

  hiddenIn(view: SetView): Hidden | undefined {
    const { applications, steps } = view;
    if (this.seesAll) return undefined;
    const others = applications.filter(({ name }) => !this.sees(name));
    return {
      applications: others.length,
      inSteps: steps.map(({ step }) => others.filter((one) => one.step === step).length),
      dropped: others.filter(({ state }) => state === 'Dropped').length,
      lanes: Math.max(laneCountIn(view) - this.lanes.size, 0),
      steerable: this.rules.steerAcrossProjects,
    };
  }

  /** A step's `members` is a plain digest of its Applications' names, against which anyone could try guesses. */
  membersOf({ members }: { members?: string }): string | undefined {
    if (this.seesAll || members === undefined) return members;
    return createHmac('sha256', this.rules.key).update(members).digest('hex').slice(0, 32);
  }
}

/** The set's status and its LaneRollouts come through different watches, so either may know of a new lane first. */
function laneCountIn({ laneSummary, lanes = [] }: SetView): number {
  return Math.max(lanes.length, laneSummary ? laneCountOf(laneSummary) : 0);
}

/** The project of an Application that does not exist yet, if the set gives all its Applications the same. */
function fixedProjectOf({ spec }: ApplicationSet): string | undefined {
  const project = spec.template.spec?.project;
  const mayBeOverridden = JSON.stringify(spec.generators).includes('"project":');
  return typeof project === 'string' && !project.includes('{{') && !mayBeOverridden ? project : undefined;
}
