/** What `rollingsync wait` waits for, and what it can conclude. */
import { sourceKey } from '../../argocd/application/sources.ts';
import type { ReleaseView, SetView } from '../view/model.ts';

export interface WaitOutcome {
  /** Absent while there is more to wait for. */
  end?: 'done' | 'halted' | 'superseded';
  message: string;
  /** Under Pipeline: the release in flight that the message is about. */
  release?: ReleaseView;
  /** The lane that the message is about. Absent if it is about several, or about the whole set. */
  lane?: SetView;
  /** How many lanes are waited for, and how many of those are done. */
  lanes?: { done: number; awaited: number };
}

/** What is waited for. */
export interface Awaited {
  revision?: string;
  /** Under Pipeline, in place of a revision: this release or a newer one. Absent until it is known. */
  release?: number;
  /** Without it, every step must pass. */
  step?: number;
  /** The revisions that are known to have `revision` in their history. */
  containing?: ReadonlySet<string>;
}

/** A commit may be abbreviated. Anything else, such as a chart version, must be given whole. */
export function matchesRevision(wanted: string, revision: string): boolean {
  if (!/^[0-9a-f]{7,64}$/i.test(wanted)) return wanted === revision;
  return revision.replace(/^sha256:/, '').startsWith(wanted.toLowerCase());
}

export function pinsRevision({ sources, generatorSources = [] }: ReleaseView, wanted: string): boolean {
  // A git generator's commit counts only if the release pins no Application source with the same repository and ref.
  const synced = new Set(sources.map(sourceKey));
  const all = [...sources, ...generatorSources.filter((source) => !synced.has(sourceKey(source)))];
  return all.some(({ revision }) => matchesRevision(wanted, revision));
}
