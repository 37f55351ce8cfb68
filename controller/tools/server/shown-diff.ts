/** A step's stored diff, as one project sees it. */
import type { Applications } from '../../api/diff.ts';
import type { KubeApi } from '../../kube/api.ts';
import { diffForDialog } from '../dashboard/diff.ts';
import type { DiffQuery } from '../dashboard/protocol.ts';
import type { SetView, ShownDiff } from '../view/model.ts';
import { pick, type EveryField } from './allow-list.ts';
import type { Audience } from './audience.ts';
import type { ServerDiff } from './protocol.ts';
import type { ShownSet } from './shown-set.ts';

export async function diffFor(api: KubeApi, shown: ShownSet, query: Partial<DiffQuery>): Promise<ServerDiff> {
  const { audience } = shown;
  const [view, source] = [shown.view(query.lane), shown.source(query.lane)];
  // The lookup needs every Application and the true digests, and takes its messages from the rest of the view.
  const forLookup: SetView | undefined = view && source && { ...view, ...pick(source, 'steps', 'applications') };
  const members = source?.steps.find((step) => audience.membersOf(step) === query.members)?.members;
  const found = await diffForDialog(api, { view: () => forLookup }, { ...query, members });
  if (!('reason' in found)) return shownDiff(found, audience);
  return found.reason === 'Forbidden' ? { ...found, message: 'This installation shows no diffs in Argo CD.' } : found;
}

/**
 * An entry for several Applications has the text of the first, so it is shown only if the first is in the project. It
 * keeps its count.
 */
export function shownDiff(diff: ShownDiff, audience: Audience): EveryField<ShownDiff> & Pick<ServerDiff, 'hidden'> {
  const shown = <Entry extends Applications>(entries: Entry[]): Entry[] =>
    entries
      // A cut may have left an entry without names.
      .filter(({ applications: [first] }) => (first === undefined ? audience.seesAll : audience.sees(first)))
      .map((entry) => ({ ...entry, applications: entry.applications.filter((name) => audience.sees(name)) }));
  const lists = {
    prunedOrRecreated: shown(diff.prunedOrRecreated),
    untried: shown(diff.untried),
    failures: shown(diff.failures),
    groups: shown(diff.groups),
  };
  const isWhole = (Object.keys(lists) as (keyof typeof lists)[]).every((key) => lists[key].length === diff[key].length);
  return {
    ...pick(diff, 'step', 'source', 'earlierMembers', 'counts', 'cut'),
    ...lists,
    hidden: isWhole ? undefined : true,
  };
}
