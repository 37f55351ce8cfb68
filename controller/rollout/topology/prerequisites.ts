/** The policy's `prerequisites`: which Applications wait for which, and whether that order can be kept at all. */
import type { Destination } from '../../api/application.ts';
import type { Prerequisite } from '../../api/policy.ts';
import type { Warning } from '../../api/rollout.ts';
import { hasLabels } from '../../api/selector.ts';
import type { Clusters } from '../../argocd/clusters.ts';
import { memoize } from '../../lib/memoize.ts';
import { ownValue, sameJson } from '../../lib/merge-patch.ts';
import { formatList } from '../../lib/text.ts';
import { correctedMatch, MOST_MISSPELT } from './near-miss.ts';
import { UNSELECTED, type Labelled, type Labels } from './steps.ts';

/** All that a rule selects an Application by. */
export interface Located extends Labelled {
  /** As `clusterOf` names it. */
  cluster: string;
}

/** A destination may name its cluster or give its server, and both must come to the same. */
export function clusterOf(destination: Destination | undefined, clusters: Clusters): string {
  const cluster = clusters.resolve(destination);
  return 'problem' in cluster ? destination?.name || (destination?.server ?? '') : cluster.name || cluster.server;
}

/** An Application that a rule requires is exempt from that rule, so "everything requires the CRDs" needs no `match`. */
export function rulesFor(labels: Labels, rules: Prerequisite[] = []): Prerequisite[] {
  return rules.length === 0 ? rules : rulesByLabels(rules)(labels);
}

/** Each plan asks this of every link in each chain. */
const rulesByLabels = memoize((rules: Prerequisite[]) =>
  memoize((labels: Labels) =>
    rules.filter(({ match = {}, requires }) => hasLabels(labels, match) && !hasLabels(labels, requires)),
  ),
);

/**
 * Under a rule, an Application waits only for those in its own scope, as in `on cluster west` or `with region=eu`. Returns
 * nothing if the Application lacks one of the `sameLabels`.
 */
export function scopeOf({ sameLabels }: Prerequisite, { labels, cluster }: Located): string | undefined {
  if (!sameLabels) return `on cluster ${cluster}`;
  if (sameLabels.some((key) => ownValue(labels, key) === undefined)) return undefined;
  return sameLabels.length > 0 ? `with ${sameLabels.map((key) => `${key}=${labels[key]}`).join(', ')}` : 'anywhere';
}

/** The Applications that the rule requires, by scope. */
export function requiredByScope<One extends Located>(rule: Prerequisite, all: Iterable<One>): Map<string, One[]> {
  const scopes = new Map<string, One[]>();
  for (const one of all) {
    const scope = hasLabels(one.labels, rule.requires) ? scopeOf(rule, one) : undefined;
    if (scope !== undefined && !scopes.get(scope)?.push(one)) scopes.set(scope, [one]);
  }
  return scopes;
}

/** For a rule that finds nothing for the Application. It follows the words "ingress-west requires". */
export function describeMissing(rule: Prerequisite, application: Located): string {
  const wanted = Object.entries(rule.requires).map(([key, value]) => `${key}=${value}`);
  const scope = scopeOf(rule, application);
  const lacking = rule.sameLabels?.filter((key) => ownValue(application.labels, key) === undefined) ?? [];
  const why = scope ? `there is none ${scope}` : `it lacks the label ${formatList(lacking)}, which sameLabels names`;
  return `an Application labelled ${formatList(wanted)}, but ${why}`;
}

/**
 * A rule whose `match` selects nothing holds nothing back, and no other status would show that. Sets can share a policy, so it is a
 * mistake only if it nearly matches. A slip in `requires` needs no warning, since the Applications then wait and say why.
 */
export function misspeltRuleWarnings(rules: Prerequisite[] = [], applications: Labelled[]): Warning[] {
  const labelled = applications.map(({ labels }) => labels);
  const messages = rules.flatMap(({ match = {}, requires }, index) => {
    const meant = labelled.some((labels) => hasLabels(labels, match)) ? undefined : correctedMatch(match, labelled);
    if (!meant || hasLabels(meant, requires)) return [];
    // A shared policy may have a rule for each spelling.
    const isCovered = ({ match: other = {}, requires: same }: Prerequisite): boolean =>
      hasLabels(meant, other) && sameJson(same, requires);
    if (rules.some(isCovered)) return [];
    return `The policy's spec.prerequisites[${index}].match ${JSON.stringify(match)} matches no Application, so nothing waits; did you mean ${JSON.stringify(meant)}?`;
  });
  return messages.length > 0
    ? [{ reason: 'MisspeltPrerequisite', message: messages.slice(0, MOST_MISSPELT).join(' ') }]
    : [];
}

export interface InLane extends Located {
  /** Absent in a set without lanes. */
  lane?: string;
  step: number;
}

/** An Application, the Applications that a rule requires in one scope, or a step of a lane with all steps before it. */
interface Node {
  application?: InLane;
  isStep?: true;
  waitsFor: Node[];
}

/**
 * The orders among one set's Applications that can't be kept, by the lanes that they concern. Steps count too: if a in step 1
 * requires b in step 2 of the same lane, then b waits for a's step, and a for b.
 */
export function impossibleOrders(rules: Prerequisite[], applications: InLane[]): Map<string | undefined, string> {
  const problems = new Map<string | undefined, string>();
  for (const cycle of rules.length > 0 ? cyclesIn(graphOf(rules, applications)) : []) {
    const message = describeCycle(cycle);
    for (const { application } of cycle)
      if (application && !problems.has(application.lane)) problems.set(application.lane, message);
  }
  return problems;
}

function graphOf(rules: Prerequisite[], applications: InLane[]): Node[] {
  const nodes = new Map(
    applications.map((application): [InLane, Node] => [application, { application, waitsFor: [] }]),
  );
  const stepsByLane = new Map<string | undefined, Node[]>();
  const groups = new Map(
    rules.map((rule) => {
      const scopes = [...requiredByScope(rule, applications)];
      const groupOf = (members: InLane[]): Node => ({ waitsFor: members.flatMap((one) => nodes.get(one) ?? []) });
      return [rule, new Map(scopes.map(([scope, members]) => [scope, groupOf(members)]))];
    }),
  );
  for (const [application, node] of nodes) {
    const { lane, step, labels } = application;
    if (step === UNSELECTED) continue;
    for (const rule of rulesFor(labels, rules)) {
      const group = groups.get(rule)?.get(scopeOf(rule, application) ?? '');
      if (group) node.waitsFor.push(group);
    }
    const steps = stepsByLane.get(lane) ?? [];
    stepsByLane.set(lane, steps);
    while (steps.length < step) steps.push({ isStep: true, waitsFor: steps.slice(-1) });
    steps[step - 1]?.waitsFor.push(node);
    node.waitsFor.push(...steps.slice(0, step - 1).slice(-1));
  }
  return [...nodes.values()];
}

/** A depth-first search without recursion, since a chain may be as long as the set. It finds one cycle from each start at most. */
function* cyclesIn(starts: Node[]): Iterable<Node[]> {
  const visited = new Set<Node>();
  for (const start of starts) {
    if (visited.has(start)) continue;
    const path = [{ node: start, next: 0 }];
    const onPath = new Set([start]);
    visited.add(start);
    for (let last = path.at(-1); last; last = path.at(-1)) {
      const node = last.node.waitsFor[last.next++];
      if (!node) {
        onPath.delete(last.node);
        path.pop();
      } else if (onPath.has(node)) {
        yield path.slice(path.findIndex((one) => one.node === node)).map((one) => one.node);
        break;
      } else if (!visited.has(node)) {
        visited.add(node);
        onPath.add(node);
        path.push({ node, next: 0 });
      }
    }
  }
}

function describeCycle(cycle: Node[]): string {
  const links = cycle.flatMap(({ application }, index) =>
    application ? { application, byStep: cycle[(index + 1) % cycle.length]?.isStep === true } : [],
  );
  const first = links.findIndex(({ byStep }) => !byStep);
  const ordered = [...links.slice(first), ...links.slice(0, first)];
  const phrases = ordered.map(({ application, byStep }, index) => {
    const next = ordered[(index + 1) % ordered.length]?.application ?? application;
    return byStep
      ? `${application.name} (step ${application.step}) comes after ${next.name} (step ${next.step})`
      : `${application.name} requires ${next.name}`;
  });
  const what = links.some(({ byStep }) => byStep) ? 'goes against the order of the steps' : 'makes a cycle';
  return `spec.prerequisites ${what}: ${formatList(phrases, 8)}`;
}
