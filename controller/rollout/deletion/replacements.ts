/** A renamed Application is a dropped one and a new one with the same destination. The old one stays until the new one has passed. */
import type { ApplicationSpec, Destination } from '../../api/application.ts';
import type { Ledger } from '../../api/stored/app-state.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { trackedSources } from '../../argocd/application/sources.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { canonical } from '../../lib/json.ts';
import { passedVersion, wasSyncedByHand } from '../application/state.ts';
import type { Member } from '../topology/member.ts';
import type { SetDiff } from '../topology/set-diff.ts';
import { stepOf, UNSELECTED, type Step } from '../topology/steps.ts';

/** A generated Application, as far as deletions depend on it. */
export type Remaining = Pick<Member, 'name' | 'step' | 'live'> & { target?: { spec: ApplicationSpec } };
export type States = Pick<Ledger, 'get'>;

/** Returns the name of the Application that a dropped one waits for, if there is one. */
export function replacementsIn(
  { members, destinationOf }: Pick<SetDiff, 'destinationOf'> & { members: Remaining[] },
  ledger: States,
  steps: Step[],
  clusters: Clusters,
): (dropped: Observed) => string | undefined {
  const placeOf = (destination: Destination = {}): string => {
    const cluster = clusters.resolve(destination);
    const server = 'problem' in cluster ? (destination.server ?? destination.name) : cluster.server;
    return `${server ?? ''} ${destination.namespace ?? ''}`;
  };
  const newcomers = new Map<string, Remaining[]>();
  for (const member of members.filter((one) => isNew(one, ledger))) {
    const place = placeOf(destinationOf(member.name));
    if (!newcomers.get(place)?.push(member)) newcomers.set(place, [member]);
  }
  return (dropped) =>
    newcomers.get(placeOf(dropped.spec.destination))?.find((one) => mayReplace(one, dropped, steps))?.name;
}

/** Many Applications can share a destination. A new one in another step, and with another source, is something else. */
function mayReplace({ step, target }: Remaining, dropped: Observed, steps: Step[]): boolean {
  const stepOfDropped = stepOf(steps, dropped.metadata.labels);
  if (!target || [step, stepOfDropped].includes(UNSELECTED) || step === stepOfDropped) return true;
  const contentOf = (spec: ApplicationSpec): string =>
    canonical(trackedSources(spec).map(({ repoURL, path, chart }) => [repoURL, path, chart]));
  return contentOf(target.spec) === contentOf(dropped.spec);
}

/** An Application that has passed before has a previous version while it takes a later release. */
function isNew({ name, step, live }: Remaining, ledger: States): boolean {
  if (step === UNSELECTED) return !live?.history;
  const state = ledger.get(name);
  return !live?.record.previous && (!state || (passedVersion(state) === undefined && !wasSyncedByHand(state)));
}
