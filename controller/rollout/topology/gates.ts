/** What a RolloutPolicy asks of each step. */
import type { Approvers, Check, PolicySpec, StepSettings } from '../../api/policy.ts';
import type { Warning } from '../../api/rollout.ts';
import { hasLabels } from '../../api/selector.ts';
import { parseDuration } from '../../lib/duration.ts';
import { formatList } from '../../lib/text.ts';
import { correctedMatch, MOST_MISSPELT } from './near-miss.ts';
import { rulesFor } from './prerequisites.ts';
import { stepOf, type Labelled, type Labels, type Step } from './steps.ts';
import { missingLabelWarnings, type Waves } from './waves.ts';
import { canonical } from '../../lib/json.ts';

/** All of a policy's settings for one step: its gates, and the limits that say when it has failed. */
export interface Gates {
  approval: boolean;
  /** The step needs enough people from each of these. If there are none, anyone may approve. */
  approvers: Approvers[];
  /** The controller stores what each release changes in the step. */
  diff: boolean;
  /** As the policy writes them. */
  soak?: string;
  deadline?: string;
  rollbackAfter?: string;
  soakMs: number;
  deadlineMs: number;
  rollbackAfterMs: number;
  maxFailures: number;
  checks: Check[];
  /** Absent for a step that goes in one wave. */
  waves?: Waves;
  /** Some Application of the step requires others. */
  prerequisites?: true;
}

export const NO_GATES: Gates = {
  approval: false,
  approvers: [],
  diff: false,
  soakMs: 0,
  deadlineMs: Infinity,
  rollbackAfterMs: 0,
  maxFailures: 0,
  checks: [],
};

type Entry = NonNullable<PolicySpec['steps']>[number];

/** The gates of each step, by its number. */
export type GatesByStep = ReadonlyMap<number, Gates>;

export function gatesOf(
  { defaults = {}, steps: entries = [], prerequisites }: PolicySpec,
  steps: Step[],
  applications: Labelled[],
): { gates: GatesByStep; warnings: Warning[] } {
  const members = new Map(steps.map((step): [number, Labels[]] => [step.number, []]));
  for (const { labels } of applications) members.get(stepOf(steps, labels))?.push(labels);
  const unmatched = new Set(applications.length > 0 ? entries : []);
  const gates = new Map<number, Gates>();
  for (const [number, labelled] of members) {
    const matching = entries.filter(({ match }) => labelled.some((labels) => hasLabels(labels, match)));
    for (const entry of matching) unmatched.delete(entry);
    const own = strictest(matching.map(withImpliedApproval), withImpliedApproval(defaults), labelled.length);
    const hasPrerequisites = labelled.some((labels) => rulesFor(labels, prerequisites).length > 0);
    gates.set(number, hasPrerequisites ? { ...own, prerequisites: true } : own);
  }
  const unlabelled = missingLabelWarnings(applications, (labels) => gates.get(stepOf(steps, labels))?.waves);
  return { gates, warnings: [...unmatchedWarnings([...unmatched], entries, applications), ...unlabelled] };
}

/** Sets can share a policy, so an entry that matches nothing here is a mistake only if it nearly matches. */
function unmatchedWarnings(unmatched: Entry[], entries: Entry[], applications: Labelled[]): Warning[] {
  const labelled = applications.map(({ labels }) => labels);
  const misspelt: string[] = [];
  const others: string[] = [];
  for (const entry of unmatched) {
    const name = `spec.steps[${entries.indexOf(entry)}] ${JSON.stringify(entry.match)}`;
    const meant = labelled.some((labels) => hasLabels(labels, entry.match))
      ? undefined
      : correctedMatch(entry.match, labelled);
    if (!meant || entries.some((other) => hasLabels(meant, other.match) && setsAllOf(other, entry))) others.push(name);
    else
      misspelt.push(
        `The policy's ${name} matches no Application, so those gates guard nothing; did you mean ${JSON.stringify(meant)}?`,
      );
  }
  const warnings: Warning[] = [];
  if (misspelt.length > 0) {
    const more = misspelt.length > MOST_MISSPELT ? ` ${misspelt.length - MOST_MISSPELT} more nearly match.` : '';
    warnings.push({ reason: 'MisspeltPolicyStep', message: misspelt.slice(0, MOST_MISSPELT).join(' ') + more });
  }
  if (others.length > 0) {
    const message = `No step holds an Application with the labels of the policy's ${formatList(others)}, so those gates guard nothing.`;
    warnings.push({ reason: 'UnmatchedPolicyStep', message });
  }
  return warnings;
}

/** A shared policy may have an entry for each spelling, such as `prod` and `production`. */
function setsAllOf(entry: Entry, other: Entry): boolean {
  return Object.keys(other).every((setting) => Object.hasOwn(entry, setting));
}

function withImpliedApproval(settings: StepSettings): StepSettings {
  return settings.approvers ? { approval: true, ...settings } : settings;
}

function strictest(entries: StepSettings[], defaults: StepSettings, total: number): Gates {
  const given = <Key extends keyof StepSettings>(key: Key): NonNullable<StepSettings[Key]>[] => {
    const values = entries.map((entry) => entry[key]).filter((value) => value !== undefined);
    return values.length > 0 || defaults[key] === undefined ? values : [defaults[key]];
  };
  const ascending = (durations: string[]): string[] =>
    durations.filter((text) => parseDuration(text) > 0).sort((a, b) => parseDuration(a) - parseDuration(b));
  const [soak, deadline] = [ascending(given('soak')).at(-1), ascending(given('deadline')).at(0)];
  const [rollbackAfter] = given('rollbackAfter').sort((a, b) => parseDuration(a) - parseDuration(b));
  const budgets = given('maxFailures').map((budget) => countOf(String(budget), total));
  const [sizes] = given('waves').sort((a, b) => b.length - a.length);
  const [approval, diff] = [given('approval').includes(true), given('diff')];
  return {
    approval,
    approvers: approval ? withoutRepeats(given('approvers')) : [],
    diff: diff.length > 0 ? diff.includes(true) : approval,
    soak,
    deadline,
    rollbackAfter,
    soakMs: soak ? parseDuration(soak) : 0,
    deadlineMs: deadline ? parseDuration(deadline) : Infinity,
    rollbackAfterMs: rollbackAfter ? parseDuration(rollbackAfter) : 0,
    maxFailures: budgets.length > 0 ? Math.min(...budgets) : 0,
    checks: given('checks').flat(),
    waves: sizes?.length ? { sizes: sizes.map(String), by: given('waveBy')[0] } : undefined,
  };
}

export function withoutRepeats(approvers: Approvers[]): Approvers[] {
  return [...new Map(approvers.map((one) => [canonical(one), one])).values()];
}

function countOf(budget: string, total: number): number {
  return budget.endsWith('%') ? Math.floor((total * Number.parseInt(budget)) / 100) : Number(budget);
}

/** `diff` is named only where it differs from its default. */
export function describeGates(gates: Gates): string[] {
  const { approval, diff, soak, deadline, rollbackAfter, maxFailures, checks, waves, prerequisites } = gates;
  return [
    ...(approval ? ['approval'] : []),
    ...(diff === approval ? [] : [diff ? 'diff' : 'no diff']),
    ...(waves ? [`waves ${waves.sizes.join(', ')}${waves.by === undefined ? '' : ` by ${waves.by}`}`] : []),
    ...(prerequisites ? ['prerequisites'] : []),
    ...(deadline ? [`deadline ${deadline}`] : []),
    ...(maxFailures > 0 ? [`maxFailures ${maxFailures}`] : []),
    ...(soak ? [`soak ${soak}`] : []),
    ...checks.map(({ name }) => `check ${name}`),
    ...(rollbackAfter ? [`rollbackAfter ${rollbackAfter}`] : []),
  ];
}

/** Reads the number back from `describeGates`, which is all that the status has of the gates. */
export function maxFailuresIn(described: string[]): number {
  const [, count = 0] = described.find((gate) => gate.startsWith('maxFailures '))?.split(' ') ?? [];
  return Number(count);
}
