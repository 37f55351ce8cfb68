/** Whether the sources of a set's Applications resolve. A rollout halts at the first one that does not. */
import { UnreachableError } from '../../argocd/unreachable.ts';
import { digest } from '../../lib/digest.ts';
import { formatList } from '../../lib/text.ts';
import { SortedMap } from '../../lib/sorted-map.ts';
import { resolveSources } from '../../reconcile/desired/revisions.ts';
import { repositoryWait, waitFor } from '../../reconcile/world/waits.ts';
import type { World } from '../../reconcile/world/world.ts';
import { UNSELECTED } from '../../rollout/topology/steps.ts';
import type { Examination } from './examiner.ts';

const RECHECK_MS = 180_000;
const MAX_NAMES = 5;

export interface SourceFindings {
  problems: string[];
  /** A source failed for want of the repo-server or of credentials, which is not the set's fault. */
  unreached: boolean;
}

export const NO_FINDINGS: SourceFindings = { problems: [], unreached: false };

/** Keeps one set's findings until its sources change, or for three minutes. */
export class SourceCheck {
  dueAt = Infinity;
  private last?: { sources: string; findings: SourceFindings };

  async run(examination: Examination): Promise<SourceFindings> {
    const users = applicationsBySource(examination);
    const sources = digest([...users]);
    const now = examination.world.now();
    if (this.last?.sources !== sources || this.dueAt <= now) {
      this.last = { sources, findings: users.size > 0 ? await resolveAll(examination, users) : NO_FINDINGS };
      this.dueAt = users.size > 0 ? examination.world.now() + RECHECK_MS : Infinity;
    }
    return this.last.findings;
  }

  invalidate(): void {
    this.last = undefined;
  }
}

/** Only Applications in a step are pinned, so a set without steps has no sources to resolve. */
function applicationsBySource({ config, diff }: Examination): Map<string, string[]> {
  const users = new Map<string, string[]>();
  if (!diff || config.steps.length === 0) return users;
  for (const { name, step, target } of diff.members.values()) {
    if (!target || step === UNSELECTED) continue;
    for (const key of new Set(target.sourceKeys)) if (!users.get(key)?.push(name)) users.set(key, [name]);
  }
  return users;
}

async function resolveAll({ set, world, diff }: Examination, users: Map<string, string[]>): Promise<SourceFindings> {
  let unreached = false;
  const resolve: World['resolve'] = (ref) =>
    waitFor(world, set, repositoryWait(ref), world.resolve(ref, RECHECK_MS / 2)).catch((error: unknown) => {
      unreached ||= error instanceof UnreachableError;
      throw error;
    });
  const { unresolved } = await resolveSources(diff?.members ?? SortedMap.from(), new Map(), resolve);
  const byError = new Map<string, Set<string>>();
  for (const [key, error] of unresolved) {
    const names = byError.get(error) ?? new Set();
    for (const name of users.get(key) ?? []) names.add(name);
    byError.set(error, names);
  }
  const problems = [...byError].map(
    ([error, names]) => `A source of ${formatList([...names].sort(), MAX_NAMES)} can't be pinned: ${error}`,
  );
  return { problems, unreached };
}
