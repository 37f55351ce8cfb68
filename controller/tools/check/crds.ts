/** Whether the cluster's CRDs have everything that this version stores. The API server drops a field that it doesn't know. */
import { DELETION_MARKER_SCHEMA, DELETION_MARKERS } from '../../api/deletion-guard.ts';
import { ROLLOUT_DIFF_SCHEMA } from '../../api/diff-schema.ts';
import { DIFFS } from '../../api/diff.ts';
import { apiVersionOf, type Resource } from '../../api/kubernetes.ts';
import { LANE_ROLLOUT_SCHEMA } from '../../api/lane-schema.ts';
import { LANE_ROLLOUTS } from '../../api/lane.ts';
import { PIECE_SCHEMA, PIECES } from '../../api/piece.ts';
import { POLICY_SCHEMA } from '../../api/policy-schema.ts';
import { POLICIES } from '../../api/policy.ts';
import { ROLLOUT_SCHEMA } from '../../api/rollout-schema.ts';
import { ROLLOUTS } from '../../api/rollout.ts';
import type { FieldSchema } from '../../api/schema.ts';
import { SNAPSHOT_SCHEMA, SNAPSHOTS } from '../../api/snapshot.ts';
import { hasStatus } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { readDocument } from '../../kube/discovery.ts';
import { formatList } from '../../lib/text.ts';
import type { InstallationReport } from '../../runtime/takeover/report.ts';

interface Schema extends FieldSchema {
  properties?: Record<string, Schema>;
  items?: Schema;
  enum?: readonly string[];
}

/** The OpenAPI document of our API group. */
export interface Published {
  paths?: Record<string, unknown>;
  /** The schemas have names such as `dev.rollingsync.v1alpha1.RolloutPolicy`. */
  components?: { schemas?: Record<string, Schema | undefined> };
}

const KINDS: [Resource, Schema][] = [
  [ROLLOUTS, ROLLOUT_SCHEMA],
  [LANE_ROLLOUTS, LANE_ROLLOUT_SCHEMA],
  [POLICIES, POLICY_SCHEMA],
  [DELETION_MARKERS, DELETION_MARKER_SCHEMA],
  [DIFFS, ROLLOUT_DIFF_SCHEMA],
  [SNAPSHOTS, SNAPSHOT_SCHEMA],
  [PIECES, PIECE_SCHEMA],
];
const MAX_FIELDS = 5;

/** Any account may read the published schemas. Reading the CRDs themselves would need a ClusterRole. */
export async function readSchemas(connection: Connection): Promise<Published> {
  try {
    return (await readDocument(connection, `/openapi/v3/apis/${apiVersionOf(ROLLOUTS)}`)) as Published;
  } catch (error) {
    if (hasStatus(error, 404)) return {};
    throw error;
  }
}

/** Having none of the CRDs is a failure only if the controller is installed. Only a set with lanes needs the LaneRollout's, and only a large set the RolloutPiece's. */
export function judgeCrds(
  { paths = {}, components }: Published,
  controllerIsInstalled: boolean,
  hasLanes = false,
  hasPieces = false,
): InstallationReport {
  const check = 'CRDs';
  const published = components?.schemas ?? {};
  const lacksStatus = (resource: Resource): boolean =>
    [ROLLOUTS, LANE_ROLLOUTS].includes(resource) &&
    !Object.keys(paths).some((path) => path.endsWith(`/${resource.plural}/{name}/status`));
  if (!controllerIsInstalled && KINDS.every(([resource]) => !published[nameOf(resource)]))
    return { check, result: 'Skipped', message: 'They are not installed yet.', problems: [] };
  const problemsOf = ([resource, wanted]: [Resource, Schema]): string[] => {
    const crd = `${resource.plural}.${resource.group}`;
    const found = published[nameOf(resource)];
    if (!found) return [`${crd} is missing`];
    const lacking = lackingIn(found, wanted, '');
    if (lacksStatus(resource)) lacking.unshift('the status subresource');
    return lacking.length > 0 ? [`${crd} lacks ${formatList(lacking, MAX_FIELDS)}`] : [];
  };
  const isNeeded = (resource: Resource): boolean =>
    (hasLanes || resource !== LANE_ROLLOUTS) && (hasPieces || resource !== PIECES);
  const problems = KINDS.filter(([resource]) => isNeeded(resource)).flatMap(problemsOf);
  if (problems.length > 0) return { check, result: 'Failed', message: "Apply this version's CRDs.", problems };
  const [forLanes] = problemsOf([LANE_ROLLOUTS, LANE_ROLLOUT_SCHEMA]);
  const [forPieces] = problemsOf([PIECES, PIECE_SCHEMA]);
  const when = [forLanes && 'a policy has lanes', forPieces && 'a set has thousands of Applications']
    .filter(Boolean)
    .join(' or ');
  const message = when
    ? `They have every field that these sets need. Before ${when}, apply this version's CRDs: ${[forLanes, forPieces].filter(Boolean).join('; ')}.`
    : 'They have every field of this version.';
  return { check, result: 'OK', message, problems };
}

function nameOf({ group, version, kind }: Resource): string {
  return [...group.split('.').reverse(), version, kind].join('.');
}

/** The fields and the allowed values of `wanted` that `found` does not have. */
function lackingIn(found: Schema | undefined, wanted: Schema, path: string): string[] {
  if (!found) return [path];
  return [
    ...(wanted.enum ?? []).filter((value) => found.enum?.includes(value) === false).map((value) => `${path}: ${value}`),
    ...(wanted.items ? lackingIn(found.items, wanted.items, `${path}[]`) : []),
    ...Object.entries(wanted.properties ?? {}).flatMap(([name, field]) =>
      lackingIn(found.properties?.[name], field, path ? `${path}.${name}` : name),
    ),
  ];
}
