/** The orders that can't be kept, within a set and across sets. The messages start with a field of the policy. */
import type { Prerequisite } from '../../api/policy.ts';
import { groupBy } from '../../lib/group-by.ts';
import { counted } from '../../lib/text.ts';
import { impossibleOrders, type InLane } from '../../rollout/topology/prerequisites.ts';
import type { Fleet, Rollout } from './fleet.ts';
import { error, type LaneFinding } from './model.ts';

const MOST_CYCLES = 3;

/** No label's name has a space. */
const POLICY_LABEL = 'its policy';

/** What is wrong, by lane. */
type Problems = Map<string | undefined, string>;

export function cycleFindings(fleet: Fleet): Map<Rollout, LaneFinding[]> {
  const own = new Map(
    [...fleet.members].map(([rollout, members]) => [rollout, impossibleOrders(rulesOf(rollout), members)]),
  );
  // The search stops at a cycle, so one within a set would hide those across sets, or be taken for one.
  const across = acrossSets(fleet, (rollout) => own.get(rollout)?.size === 0);
  return new Map([...own].map(([rollout, problems]) => [rollout, findingsOf(across.get(rollout) ?? problems)]));
}

function rulesOf({ policy }: Rollout): Prerequisite[] {
  return policy.prerequisites ?? [];
}

/** Takes the sets for the lanes of one large set, in which each rule matches only the Applications under its own policy. */
function acrossSets(fleet: Fleet, isSound: (rollout: Rollout) => boolean): Map<Rollout, Problems> {
  const rollouts = [...fleet.members.keys()].filter((rollout) => rulesOf(rollout).length > 0 && isSound(rollout));
  const found = new Map<Rollout, Problems>();
  if (rollouts.length < 2) return found;
  const rules: Prerequisite[] = [];
  const applications: InLane[] = [];
  const places = new Map<string | undefined, { rollout: Rollout; lane?: string }>();
  for (const [policy, users] of groupBy(rollouts, (rollout) => JSON.stringify(rulesOf(rollout)))) {
    const marked = (labels = {}): Record<string, string> => ({ ...labels, [POLICY_LABEL]: policy });
    rules.push(
      ...users
        .slice(0, 1)
        .flatMap(rulesOf)
        .map((rule) => ({ ...rule, match: marked(rule.match) })),
    );
    for (const rollout of users) {
      for (const member of fleet.members.get(rollout) ?? []) {
        const lane = `${member.set} ${member.lane ?? ''}`;
        places.set(lane, { rollout, lane: member.lane });
        applications.push({ ...member, lane, labels: marked(member.labels) });
      }
    }
  }
  for (const [key, message] of impossibleOrders(rules, applications)) {
    const place = places.get(key);
    if (!place) continue;
    const problems: Problems = found.get(place.rollout) ?? new Map<string, string>();
    found.set(place.rollout, problems.set(place.lane, message.replace(': ', ', across sets: ')));
  }
  return found;
}

function findingsOf(problems: Problems): LaneFinding[] {
  const cycles = [...groupBy(problems, ([, message]) => message)].map(([message, entries]) => ({
    // A field's path ends at a colon.
    message: message.replace(/^spec\.prerequisites /, 'spec.prerequisites: '),
    lanes: entries.flatMap(([lane]) => lane ?? []),
  }));
  const rest = cycles.splice(MOST_CYCLES).flatMap(({ lanes }) => lanes);
  if (rest.length > 0) {
    const message = `spec.prerequisites: the order can't be kept in ${counted(rest.length, 'more lane')} either`;
    cycles.push({ message, lanes: rest });
  }
  return cycles.map(({ message, lanes }) => ({ ...error(message), about: { lanes, summary: 'impossible order' } }));
}
