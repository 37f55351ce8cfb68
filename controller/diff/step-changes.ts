/** Gathers the comparisons of a step's Applications into the step's diff. Of equal comparisons, it keeps one. */
import type { DiffGroup, Highlight, RenderFailure, ResourceDiff, Side, StepCounts, StepDiff } from '../api/diff.ts';
import type { ComparedResource, Comparison, Edit } from './comparison.ts';

export interface Failure {
  name: string;
  side: Side;
  cause: string;
}

interface Group {
  /** The Application whose text is kept, which is the first by name. */
  example: string;
  applications: string[];
  fate: DiffGroup['fate'];
  resources: ComparedResource[];
}

const MOST_FIELDS = 3;

export class StepChanges {
  private readonly groups = new Map<string, Group>();
  private readonly failures: Failure[] = [];
  /** What the step's Applications have afterwards, and what they lose. */
  private readonly facts = new Set<string>();

  constructor(
    readonly step: number | undefined,
    private readonly total: number,
  ) {}

  /** `comparison` must have been made with `detail`. */
  add(name: string, { resources, facts }: Comparison, fate?: DiffGroup['fate']): void {
    for (const fact of facts) this.facts.add(fact);
    for (const edit of resources.flatMap(editsOf)) for (const fact of edit.facts) this.facts.add(fact);
    if (resources.length === 0 && !fate) return;
    const key = JSON.stringify([
      fate,
      resources.map(({ action, note, text }) => [action, note, text?.fingerprint].join()).sort(),
    ]);
    const group = this.groups.get(key) ?? { example: name, applications: [], fate, resources };
    group.applications.push(name);
    this.groups.set(key, name < group.example ? { ...group, example: name, resources } : group);
  }

  fail(failure: Failure): void {
    this.failures.push(failure);
  }

  /** The resources that this step changes. */
  subjects(): string[] {
    return [...this.groups.values()].flatMap(({ resources }) => resources.flatMap(({ text }) => text?.subject ?? []));
  }

  /** In each list, what deserves most attention comes first, so that a cut takes it last. */
  diff(earlier: StepChanges[]): StepDiff {
    const isFirst = this.step === undefined || earlier.every(({ total }) => total === 0);
    const isUntried = ({ facts }: Edit): boolean =>
      !isFirst && !earlier.some((step) => facts.some((fact) => step.facts.has(fact)));
    const [prunedOrRecreated, untried]: [Highlight[], Highlight[]] = [[], []];
    const groups = [...this.groups.values()]
      .sort((a, b) => (a.example < b.example ? -1 : 1))
      .map(({ applications, fate, resources }): DiffGroup => {
        const who = { count: applications.length, applications: applications.toSorted() };
        const diffs = resources.map(({ text, ...change }): ResourceDiff => {
          const edits = (text?.edits ?? []).filter(isUntried);
          if (isDestructive(change)) prunedOrRecreated.push({ ...change, ...who });
          if (edits.length === 0) return { ...change, lines: text?.lines ?? [] };
          const isWhole = edits.some(({ field }) => field === 'kind');
          untried.push({ ...change, ...who, ...(!isWhole && { fields: firstFields(edits) }) });
          return { ...change, lines: text?.lines ?? [], untried: edits.map(({ line }) => line) };
        });
        return { ...who, ...(fate && { fate }), resources: diffs.sort((a, b) => urgency(b) - urgency(a)) };
      })
      .sort((a, b) => urgency(b.resources[0]) - urgency(a.resources[0]) || b.count - a.count);
    const counts = this.countsOf(groups);
    return { step: this.step, counts, prunedOrRecreated, untried, failures: this.failuresByCause(), groups };
  }

  private countsOf(groups: DiffGroup[]): StepCounts {
    const applications = { total: this.total, changed: 0, created: 0, deleted: 0, failed: this.failures.length };
    const resources = { added: 0, changed: 0, pruned: 0, recreated: 0, untried: 0 };
    for (const { count, fate, resources: diffs } of groups) {
      applications.changed += count;
      if (fate) applications[fate] += count;
      for (const { action, hook, untried } of diffs) {
        resources[hook && action === 'pruned' ? 'changed' : action] += count;
        if (untried) resources.untried += count;
      }
    }
    return { applications, resources };
  }

  private failuresByCause(): RenderFailure[] {
    const byCause = new Map<string, RenderFailure>();
    for (const { name, side, cause } of this.failures.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const failure = byCause.get(side + cause) ?? { count: 0, applications: [], side, cause };
      failure.count = failure.applications.push(name);
      byCause.set(side + cause, failure);
    }
    return [...byCause.values()].sort((a, b) => Number(b.side === 'after') - Number(a.side === 'after'));
  }
}

const editsOf = ({ text }: ComparedResource): Edit[] => text?.edits ?? [];

function isDestructive({ action, hook }: ComparedResource): boolean {
  return !hook && (action === 'pruned' || action === 'recreated');
}

function urgency(resource: ResourceDiff | undefined): number {
  return resource ? 2 * Number(isDestructive(resource)) + Number(resource.untried !== undefined) : 0;
}

/** A field within one that is already named is left out. */
function firstFields(edits: Edit[]): string[] {
  const fields: string[] = [];
  for (const { field } of edits) {
    const isNamed = fields.some((one) => field === one || field.startsWith(`${one}.`) || field.startsWith(`${one}[`));
    if (!isNamed && fields.push(field) === MOST_FIELDS) break;
  }
  return fields;
}
