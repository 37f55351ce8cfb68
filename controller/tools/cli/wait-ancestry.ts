/** Finds out which of a set's revisions contain the commit that `wait` was given. The repo-server can't tell, so the user's Git is asked. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PinnedSource } from '../../api/rollout.ts';
import { git, isGitSource, remotesOf } from './local-git.ts';

const FETCH = { depth: 1_000, timeoutMs: 15_000 };
/** Only the first few revisions are looked up, so that a set with a source for each Application costs no more than a few fetches. */
const MAX_REVISIONS = 8;
const COMMIT = /^[0-9a-f]{40,64}$/;
/** The settings of a checkout with which Git reaches its remotes, as a CI system leaves them there. */
const ACCESS_SETTINGS = '^(http\\.|credential\\.|url\\.|core\\.sshcommand$)';

export class Ancestry {
  /** The revisions that have the commit in their history. */
  readonly containing = new Set<string>();
  /** A repository could not be read, so there may be more. */
  isIncomplete = false;
  private readonly asked = new Set<string>();

  constructor(
    private readonly commit: string,
    private readonly folder: string,
  ) {}

  /** Each revision is looked up once. */
  async lookUp(sources: PinnedSource[]): Promise<void> {
    const commits = new Map(
      sources.filter((source) => isGitSource(source) && COMMIT.test(source.revision)).map((one) => [one.revision, one]),
    );
    const unknown = [...commits.values()].slice(0, MAX_REVISIONS).filter(({ revision }) => !this.asked.has(revision));
    await Promise.all(
      unknown.map(async (source) => {
        this.asked.add(source.revision);
        const contains = (await this.inCheckout(source)) ?? (await this.inRepository(source));
        if (contains) this.containing.add(source.revision);
        this.isIncomplete ||= contains === undefined;
      }),
    );
  }

  /** Returns nothing if the checkout lacks the revision, or part of its history. */
  private async inCheckout({ revision }: PinnedSource): Promise<boolean | undefined> {
    // In a partial clone, Git would fetch what it lacks.
    const options = { env: { ...process.env, GIT_NO_LAZY_FETCH: '1' } };
    const isAncestor = async (older: string, newer: string): Promise<boolean> =>
      (await git(this.folder, ['merge-base', '--is-ancestor', older, newer], options)) !== undefined;
    if (await isAncestor(this.commit, revision)) return true;
    return (await isAncestor(revision, this.commit)) ? false : undefined;
  }

  /** Fetches the revision's last commits, without their files, into a temporary repository. The checkout is left as it is. */
  private async inRepository({ repoURL, revision }: PinnedSource): Promise<boolean | undefined> {
    const [remote] = await remotesOf(this.folder, [repoURL]);
    const options = { env: await this.environment(remote !== undefined), timeout: FETCH.timeoutMs };
    const temporary = await mkdtemp(join(tmpdir(), 'rollingsync-'));
    try {
      await git(temporary, ['init', '--bare', `--object-format=${revision.length > 40 ? 'sha256' : 'sha1'}`]);
      await git(temporary, ['remote', 'add', '--', 'origin', remote?.url ?? repoURL]);
      const fetched = await git(
        temporary,
        ['fetch', '--no-tags', '--filter=tree:0', `--depth=${FETCH.depth}`, 'origin', revision],
        options,
      );
      const history = fetched && (await git(temporary, ['rev-list', `--max-count=${10 * FETCH.depth}`, revision]));
      return history?.some((commit) => commit.startsWith(this.commit.toLowerCase()));
    } finally {
      await rm(temporary, { recursive: true, force: true });
    }
  }

  /** Nothing may prompt. The checkout's credentials go only to its own remote. */
  private async environment(isRemote: boolean): Promise<NodeJS.ProcessEnv> {
    const lines = isRemote
      ? await git(this.folder, ['config', '--local', '--includes', '--get-regexp', ACCESS_SETTINGS])
      : [];
    const given = Number(process.env.GIT_CONFIG_COUNT) || 0;
    const settings = (lines ?? []).flatMap((line, index) => {
      const [key = '', ...value] = line.split(' ');
      return [
        [`GIT_CONFIG_KEY_${given + index}`, key],
        [`GIT_CONFIG_VALUE_${given + index}`, value.join(' ')],
      ] as const;
    });
    return {
      ...process.env,
      ...Object.fromEntries(settings),
      GIT_CONFIG_COUNT: String(given + (lines?.length ?? 0)),
      GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
      GIT_TERMINAL_PROMPT: '0',
      SSH_ASKPASS: 'false',
      SSH_ASKPASS_REQUIRE: 'force',
    };
  }
}
