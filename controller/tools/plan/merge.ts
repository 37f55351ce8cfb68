/** Which revision each source and git generator has before and after a pull request is merged. */
import type { Repositories, RepositoryRef } from '../../argocd/repositories.ts';
import { normalizeRepoURL, redactURL } from '../../argocd/repository-url.ts';
import { UnreachableError } from '../../argocd/unreachable.ts';
import { messageOf } from '../../lib/errors.ts';

const HEAD = 'HEAD';

export interface MergeRequest {
  /** Each is `URL=REVISION`, or a revision of the only Git repository that the sets read. */
  revisions: string[];
  /** The branch that is merged into. */
  base?: string;
}

/** A pull request's commit, and the branch whose place it takes. */
interface Move {
  commit: string;
  branch: string;
}

export class Merge {
  private readonly resolved = new Map<string, Promise<string>>();
  /** By normalised URL. */
  private readonly moves = new Map<string, Move>();

  constructor(private readonly resolve: Repositories['resolve']) {}

  /**
   * Decides which branches move. `tracked` is what the sets read before the merge. Returns the repositories that they don't read.
   * Throws where it would have to guess.
   */
  async aim({ revisions, base }: MergeRequest, tracked: RepositoryRef[]): Promise<string[]> {
    const byRepository = new Map<string, RepositoryRef[]>();
    for (const ref of tracked.filter(isGit)) {
      const url = normalizeRepoURL(ref.repoURL);
      byRepository
        .set(url, byRepository.get(url) ?? [])
        .get(url)
        ?.push(ref);
    }
    // That may be because a set is invalid, which its own error will say.
    if (byRepository.size === 0) return revisions.length > 0 ? ['a Git repository'] : [];
    const unread: string[] = [];
    for (const given of revisions) {
      const [, url = onlyRepository(given, byRepository), revision = given] = /^([^=]*:[^=]*)=(.*)$/.exec(given) ?? [];
      const key = normalizeRepoURL(url);
      if (!revision) throw new Error(`--revision names no revision for ${redactURL(url)}`);
      if (this.moves.has(key)) throw new Error(`--revision names two revisions for ${redactURL(url)}`);
      const refs = byRepository.get(key) ?? [];
      const [first] = refs;
      if (!first) unread.push(redactURL(url));
      else {
        const commit = await this.ofOption('--revision', first, revision);
        if (base) await this.ofOption('--base', first, base);
        this.moves.set(key, { commit, branch: base ? branchOf(base) : await this.onlyBranch(first, refs) });
      }
    }
    return unread;
  }

  /** Each ref is resolved once, so that a push meanwhile can't make the two sides disagree. */
  before(ref: RepositoryRef): Promise<string> {
    const { repoURL, chart, tagPrefix, project, revision } = ref;
    const key = JSON.stringify([repoURL, chart, tagPrefix, project, revision || HEAD]);
    const answer = this.resolved.get(key) ?? this.resolve({ repoURL, chart, tagPrefix, project, revision });
    this.resolved.set(key, answer);
    return answer;
  }

  /** A source that tracks a tag, a commit or another branch stays where it is. */
  async after(ref: RepositoryRef): Promise<string> {
    const move = isGit(ref) ? this.moves.get(normalizeRepoURL(ref.repoURL)) : undefined;
    return move && (await this.isSameBranch(ref, branchOf(ref.revision), move.branch)) ? move.commit : this.before(ref);
  }

  private ofOption(option: string, repository: RepositoryRef, revision: string): Promise<string> {
    return this.before({ ...repository, tagPrefix: undefined, revision }).catch((error: unknown) => {
      throw new Error(`${option}: ${messageOf(error)}`);
    });
  }

  /** The repo-server does not say which branch HEAD stands for, so any branch at HEAD's commit counts. */
  private async isSameBranch(repository: RepositoryRef, one: string, other: string): Promise<boolean> {
    if (one === other) return true;
    if (one !== HEAD && other !== HEAD) return false;
    return (await this.tipOf(repository, one)) === (await this.tipOf(repository, other));
  }

  /** Undefined if there is no such branch. */
  private tipOf(repository: RepositoryRef, branch: string): Promise<string | undefined> {
    const revision = branch === HEAD ? HEAD : `refs/heads/${branch}`;
    return this.before({ ...repository, tagPrefix: undefined, revision }).catch((error: unknown) => {
      if (error instanceof UnreachableError) throw error;
      return undefined;
    });
  }

  private async onlyBranch(repository: RepositoryRef, refs: RepositoryRef[]): Promise<string> {
    const names = [...new Set(refs.map(({ revision }) => branchOf(revision)))].sort();
    const tips = await Promise.all(names.map((name) => this.tipOf(repository, name)));
    const branches = names.filter((_, index) => tips[index] !== undefined);
    const branch = branches.find((name) => name !== HEAD) ?? HEAD;
    for (const other of branches) {
      if (await this.isSameBranch(repository, branch, other)) continue;
      const several = `the sets track several branches of ${redactURL(repository.repoURL)} (${branches.join(', ')})`;
      throw new Error(`${several}: say with --base which one the revision is merged into`);
    }
    return branch;
  }
}

function isGit({ chart, repoURL }: RepositoryRef): boolean {
  return !chart && repoURL !== '' && !repoURL.startsWith('oci://');
}

function branchOf(revision: string): string {
  return revision.replace(/^refs\/heads\//, '') || HEAD;
}

function onlyRepository(revision: string, byRepository: Map<string, RepositoryRef[]>): string {
  const [only = '', ...others] = [...byRepository.values()].map(([ref]) => ref?.repoURL ?? '');
  if (others.length === 0) return only;
  const urls = [only, ...others].map(redactURL).join(', ');
  throw new Error(`the sets read several Git repositories (${urls}): write --revision URL=${revision}`);
}
