import type { ApplicationSet } from '../../api/applicationset.ts';
import { LIST_FIELDS } from '../../api/stored/lists.ts';
import type { KubeApi } from '../../kube/api.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { formatList } from '../../lib/text.ts';
import { isOptedIn } from '../../reconcile/world/sharing.ts';
import type { World } from '../../reconcile/world/world.ts';
import { namespaceFilter } from '../../runtime/namespaces.ts';
import { Examiner } from '../../runtime/takeover/examiner.ts';
import type { HandbackReport, SetReport } from '../../runtime/takeover/report.ts';
import { NO_FINDINGS, SourceCheck } from '../../runtime/takeover/sources.ts';
import { ignored, judgeTakeover } from '../../runtime/takeover/takeover.ts';
import { defaultPolicyInForce } from '../lookup/default-policy.ts';
import { listLanes } from '../lookup/lanes.ts';
import { withPieces } from '../lookup/pieces.ts';
import { judgeHandback } from './handback.ts';
import type { Needs } from './needs.ts';
import { unlessForbidden } from './snapshot.ts';

export interface FleetOptions {
  /** Reads the lanes of a set that is to be handed back. */
  connection: KubeApi;
  handback: boolean;
  hasRepoServer: boolean;
  namespaces: string[];
  concurrentReconciliations: number;
}

/** A report for each set, in their order. What a takeover would need permission for is added to `needs`. */
export function judgeFleet(
  sets: ApplicationSet[],
  world: World,
  options: FleetOptions,
  needs: Needs,
): Promise<(SetReport | HandbackReport)[]> {
  const allows = namespaceFilter(world.generatorSources.settings.namespace, options.namespaces);
  const slots = new Semaphore(options.concurrentReconciliations);
  const recording = { ...world, generatorSources: needs.recording(world.generatorSources) };
  const takeOver = async (set: ApplicationSet, served: boolean): Promise<SetReport> => {
    const examination = await new Examiner(served ? recording : world).examine(set);
    if (served) needs.addSet(examination);
    return judgeTakeover(examination, options.hasRepoServer ? await new SourceCheck().run(examination) : NO_FINDINGS);
  };
  const judge = async (set: ApplicationSet): Promise<SetReport | HandbackReport> => {
    const { namespace = '', name } = set.metadata;
    const why = whyIgnored(set, allows(namespace));
    if (!options.handback) return why ? ignored(set, why) : takeOver(set, allows(namespace));
    if (why) return { namespace, name, verdict: 'Ignored', held: [], problems: [why], warnings: [] };
    // Judge a shared set without its create-only policy, since that is removed when the set is handed back.
    const onlyManaged = isOptedIn(set);
    const rollout = await withPieces(options.connection, world.rollouts.get(namespace, name), LIST_FIELDS);
    const defaultPolicy = world.settings.defaultPolicy ?? defaultPolicyInForce(set, rollout);
    const settings = { ...world.settings, onlyManaged, defaultPolicy };
    const lanes = rollout ? await listLanes(options.connection, rollout, LIST_FIELDS).catch(unlessForbidden) : [];
    return judgeHandback(await new Examiner({ ...world, settings }).examine(set), rollout, lanes);
  };
  return Promise.all(sets.map((set) => slots.run('', () => judge(set))));
}

/**
 * Warns of sets that the stock controller serves and we would not. Its namespaces may come from an argument, as they do
 * under Argo CD's operator, and then the ConfigMap does not show them.
 */
export function unservedNamespaceNotes(sets: ApplicationSet[], home: string, patterns: string[]): string[] {
  const allows = namespaceFilter(home, patterns);
  const served = sets.filter(({ status }) => status?.conditions).map(({ metadata }) => metadata.namespace ?? '');
  const unserved = [...new Set(served)].filter((namespace) => !allows(namespace));
  if (unserved.length === 0) return [];
  return [
    `With these settings the controller would leave the sets in ${formatList(unserved)} alone, though a controller has ` +
      "worked on them. Add those namespaces to applicationsetcontroller.namespaces (with Argo CD's operator, in the " +
      "ArgoCD's spec.cmdParams) or to --applicationset-namespaces.",
  ];
}

/**
 * A set that no controller manages is ignored, since its generators must not run with our caller's access to Secrets. A
 * set with status conditions is managed by some controller, even if its namespace is not among those that we know of.
 */
function whyIgnored({ metadata, status }: ApplicationSet, allowed: boolean): string | undefined {
  if (metadata.deletionTimestamp) return 'It is being deleted.';
  return allowed || status?.conditions ? undefined : 'Its namespace is not among --applicationset-namespaces.';
}
