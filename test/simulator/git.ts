/** One repository with a folder for each Application, and what a folder renders to. */

export const REPOSITORY = 'https://git.example.com/apps.git';
export const NAMES = [...'abcdefg'].map((letter) => `app-${letter}`);
/** The Application of the set that the other depends on. */
export const PLATFORM_APP = 'platform-app';

/** A flaw is part of an image's tag or of a template's value, so whatever is rendered from one has it. */
export const FLAWS = ['degraded', 'badHook', 'rejected', 'stuck', 'unrenderable', 'empty', 'errors'] as const;

export interface Element {
  name: string;
  /** From 1. No step selects a higher one than the set has. */
  step: number;
  value: string;
  /** The label `lane`, if a person has changed it. */
  lane?: string;
}

export interface Tree {
  folders: Record<string, { image: string; extra: boolean }>;
  /** The file that a git generator reads. Absent while it is malformed. */
  elements?: Element[];
}

/** The content of each resource by its name. */
export type Manifests = Record<string, string>;

export class Git {
  reachable = true;
  /** A branch that can't be resolved, though the host answers. */
  lost?: string;
  private readonly commits = new Map<string, Tree & { parent?: string }>();
  /** Every commit that each branch has named, in order. */
  readonly reflog = new Map<string, string[]>();

  constructor(branches: string[], elements: Element[]) {
    const folders = Object.fromEntries([...NAMES, PLATFORM_APP].map((name) => [name, { image: 'v0', extra: true }]));
    for (const branch of branches) this.reflog.set(branch, [this.add({ folders, elements })]);
  }

  tip(branch: string) {
    return this.reflog.get(branch).at(-1);
  }

  tree(revision: string) {
    return this.commits.get(revision);
  }

  commit(branch: string, change: (tree: Tree) => Partial<Tree>) {
    const parent = this.tip(branch);
    return this.point(branch, this.add({ ...this.tree(parent), ...change(this.tree(parent)), parent }));
  }

  revert(branch: string) {
    const { folders, elements } = this.tree(this.ancestor(branch, 1));
    return this.commit(branch, () => ({ folders, elements }));
  }

  forcePush(branch: string) {
    return this.point(branch, this.ancestor(branch, 1));
  }

  ancestor(branch: string, back: number) {
    let revision = this.tip(branch);
    while (back-- > 0) revision = this.tree(revision).parent ?? revision;
    return revision;
  }

  /** Nothing if it can't be rendered. */
  render(name: string, values: string, revisions: string[]): Manifests | undefined {
    const folders = revisions.map((revision) => this.tree(revision)?.folders[name]);
    if (folders.includes(undefined)) return undefined;
    const workload = [...folders.map(({ image }) => image), values].join(' ');
    if (workload.includes('unrenderable')) return undefined;
    if (workload.includes('empty')) return {};
    return folders[0].extra ? { workload, extra: 'extra' } : { workload };
  }

  private add(commit: Tree & { parent?: string }) {
    const revision = `c${String(this.commits.size).padStart(3, '0')}`.padEnd(40, '0');
    this.commits.set(revision, commit);
    return revision;
  }

  private point(branch: string, revision: string) {
    this.reflog.get(branch).push(revision);
    return revision;
  }
}

export function short(revisions: string | string[]) {
  return [revisions]
    .flat()
    .map((revision) => revision.replace(/^(c\d{3})0+$/, '$1'))
    .join('+');
}

/** Whether all of `wanted` is in place. Leftovers don't count. */
export function holds(present: Manifests, wanted: Manifests | undefined) {
  return wanted !== undefined && Object.keys(wanted).every((resource) => present[resource] === wanted[resource]);
}
