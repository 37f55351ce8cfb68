/** Which creations, updates and deletions a pause, a hold or the policy keeps back. */
import type { RolloutSpec } from '../api/rollout.ts';
import { isAutomated } from '../applications/automated.ts';
import type { Observed } from '../applications/observed.ts';
import { disarmingPatch } from '../applications/target.ts';
import { nameOf, type Write } from '../applications/writes.ts';
import { holdsOf, type ClusterNames } from '../rollout/orders.ts';
import type { Plan } from '../rollout/planner.ts';
import { UNSELECTED } from '../rollout/steps.ts';
import type { Policy } from './policy.ts';
import type { Roll } from './roster.ts';
import type { Installation } from './world.ts';

export function clusterNamesIn({ clusters }: Installation): ClusterNames {
  return ({ live, target }) => {
    const { destination } = live?.spec ?? target?.spec ?? {};
    const cluster = clusters.resolve(destination);
    return 'problem' in cluster ? [destination?.name, destination?.server] : [cluster.name, cluster.server];
  };
}

export function unheld(
  children: Iterable<Observed>,
  spec: RolloutSpec,
  installation: Installation,
): Iterable<Observed> {
  if (!spec.holds?.length) return children;
  const isHeld = holdsOf(spec, clusterNamesIn(installation));
  return [...children].filter((live) => !isHeld({ name: live.name, step: UNSELECTED, live }));
}

export function restrained(
  writes: Write[],
  { spec, policy, plan, roll }: { spec: RolloutSpec; policy: Policy | undefined; plan: Plan | undefined; roll: Roll },
  installation: Installation,
): Write[] {
  if (writes.length === 0 || (!policy && !spec.paused && !spec.holds?.length)) return writes;
  const isHeld = holdsOf(spec, clusterNamesIn(installation));
  const members = new Map(roll.members.map((member) => [member.name, member]));
  // A policy that can't be read may well ask for creation in order.
  const inOrder = policy !== undefined && (policy.spec?.createInOrder === true || !policy.spec);
  return writes.flatMap((write): Write[] => {
    const name = nameOf(write);
    const live = write.kind === 'create' ? undefined : write.live;
    const member = members.get(name) ?? { name, step: UNSELECTED, live };
    // The deletion guard's verdict must outlast the hold, and others wait until it is on record.
    if (isHeld(member) && write.kind !== 'mark') {
      // Left on, automated sync would touch it in our place.
      const patch = live && isAutomated(live.spec) && disarmingPatch(live, installation.supportsAutomatedEnabled);
      return patch ? [{ kind: 'update', live, patch }] : [];
    }
    const early = write.kind === 'create' && inOrder && member.step !== UNSELECTED && !plan?.creations.has(name);
    return early || (write.kind === 'delete' && spec.paused) ? [] : [write];
  });
}
