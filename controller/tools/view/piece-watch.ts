/** Follows the pieces of large rollouts. A rollout is shown at its last version whose pieces have been read, so a view never mixes two. */
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { isInPieces, type ListField } from '../../api/stored/lists.ts';
import type { KubeApi } from '../../kube/api.ts';
import { messageOf } from '../../lib/errors.ts';
import { listCacheOf } from '../lookup/pieces.ts';
import type { SetView } from './model.ts';

const RETRY_MS = 5000;
const REWRITE =
  ' Unless the controller has restarted since, it writes the piece again when you annotate the set with argocd.argoproj.io/application-set-refresh=true.';

interface Followed {
  newest: ApplicationSetRollout;
  shown?: ApplicationSetRollout;
  problem?: string;
  reading?: Promise<void>;
  retry?: NodeJS.Timeout;
}

export class PieceWatch {
  /** By uid. */
  private readonly followed = new Map<string | undefined, Followed>();

  constructor(
    private readonly api: KubeApi,
    private readonly fields: readonly ListField[],
  ) {}

  /** Takes an informer's change. `onRead` is called once the pieces have been read, or have failed to be. */
  note(previous: ApplicationSetRollout | undefined, next: ApplicationSetRollout | undefined, onRead: () => void): void {
    const isSame = previous?.metadata.uid === next?.metadata.uid;
    const isLarge = isInPieces(next?.status, this.fields);
    if (previous && !(isSame && isLarge) && this.followed.delete(previous.metadata.uid))
      listCacheOf(this.api).forget(previous);
    if (!next || !isLarge) return;
    const entry = this.followed.get(next.metadata.uid) ?? { newest: next, shown: isSame ? previous : undefined };
    this.followed.set(next.metadata.uid, entry);
    entry.newest = next;
    this.read(entry, onRead);
  }

  /** Resolves once the reads that have begun have ended. */
  async settled(): Promise<void> {
    await Promise.all([...this.followed.values()].flatMap(({ reading }) => reading ?? []));
  }

  stop(): void {
    this.followed.clear();
  }

  shown<R extends ApplicationSetRollout>(rollout: R): R {
    return (this.followed.get(rollout.metadata.uid)?.shown as R | undefined) ?? rollout;
  }

  /** Why the view of these rollouts lacks something. */
  gapsIn(rollouts: ApplicationSetRollout[]): SetView['warnings'] {
    const [problem] = rollouts.flatMap(({ metadata }) => this.followed.get(metadata.uid)?.problem ?? []);
    if (problem === undefined) return [];
    return [{ reason: 'PiecesUnreadable', message: `This view lacks the state of each Application: ${problem}` }];
  }

  private read(entry: Followed, onRead: () => void): void {
    if (entry.reading) return;
    clearTimeout(entry.retry);
    const { newest } = entry;
    const again = (): void => {
      if (this.followed.get(newest.metadata.uid) === entry) this.read(entry, onRead);
    };
    entry.reading = listCacheOf(this.api)
      .load(this.api, newest, this.fields)
      .catch((error: unknown) => ({ rollout: newest, problem: messageOf(error), isLost: false }))
      .then(({ rollout, problem, isLost }) => {
        [entry.shown, entry.reading] = [rollout, undefined];
        entry.problem = problem && `${problem}.${isLost ? REWRITE : ''}`;
        onRead();
        if (entry.newest !== newest) again();
        else if (problem !== undefined) entry.retry = setTimeout(again, RETRY_MS).unref();
      });
  }
}
