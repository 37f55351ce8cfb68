/** The diff for a dialog. A dialog stays with what it showed when it opened, so it gets no diff of anything newer. */
import type { KubeApi } from '../../kube/api.ts';
import type { DiffLookup } from '../view/model.ts';
import type { SetReader } from '../view/reader.ts';
import { inFlight } from '../view/releases.ts';
import { findStoredDiff } from '../view/stored-diff.ts';
import { HttpError, notShown } from './access.ts';
import type { DiffQuery } from './protocol.ts';

export async function diffForDialog(
  api: KubeApi,
  reader: Pick<SetReader, 'view'>,
  { namespace = '', name = '', lane, startedAt, members, ...query }: Partial<DiffQuery>,
): Promise<DiffLookup> {
  const view = reader.view({ namespace, name, lane });
  if (!view) throw notShown({ lane });
  const step = view.steps.find((one) => String(one.step) === query.step);
  if (!step) throw new HttpError(404, 'The set has no such step.');
  const release = inFlight(view).find((one) => one.startedAt === startedAt);
  if (release && step.members === members) {
    return findStoredDiff(api, view, release, step);
  }
  const change = release ? 'The step has other Applications' : 'There is a newer release';
  return { step: step.step, reason: 'Replaced', message: `${change} by now. Close this dialog, and look again.` };
}
