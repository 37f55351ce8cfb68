/** The CRDs of our own kinds, by file name. `npm run generate` writes them to crds/. */
import { stringify } from 'yaml';
import { DELETION_MARKER_SCHEMA, DELETION_MARKERS } from '../controller/api/deletion-guard.ts';
import { ROLLOUT_DIFF_SCHEMA } from '../controller/api/diff-schema.ts';
import { DIFFS } from '../controller/api/diff.ts';
import type { Resource } from '../controller/api/kubernetes.ts';
import { LANE_ROLLOUT_SCHEMA } from '../controller/api/lane-schema.ts';
import { LANE_ROLLOUTS } from '../controller/api/lane.ts';
import { PIECE_SCHEMA, PIECES } from '../controller/api/piece.ts';
import { POLICY_SCHEMA } from '../controller/api/policy-schema.ts';
import { POLICIES } from '../controller/api/policy.ts';
import { ROLLOUT_SCHEMA } from '../controller/api/rollout-schema.ts';
import { ROLLOUTS } from '../controller/api/rollout.ts';
import type { FieldSchema } from '../controller/api/schema.ts';
import { SNAPSHOT_SCHEMA, SNAPSHOTS } from '../controller/api/snapshot.ts';

/** A kind without a short name is not for everyone who may see rollouts, so `kubectl get rollingsync` leaves it out. */
function definition(
  { group, version, plural, kind }: Resource,
  shortName: string | undefined,
  schema: FieldSchema,
  more: object,
): [string, string] {
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: {
        kind,
        plural,
        singular: kind.toLowerCase(),
        shortNames: shortName && [shortName],
        categories: shortName && ['rollingsync'],
      },
      versions: [{ name: version, served: true, storage: true, ...more, schema: { openAPIV3Schema: schema } }],
    },
  };
  const yaml = stringify(crd, { aliasDuplicateObjects: false, lineWidth: 0, singleQuote: true });
  return [`${plural}.yaml`, `# Generated from controller/api by \`npm run generate\`.\n${yaml}`];
}

function column(name: string, jsonPath: string, type = 'string', priority?: number): object {
  return { name, jsonPath, type, priority };
}

const ROLLOUT_COLUMNS = [
  column('Phase', '.status.phase'),
  column('Step', '.status.step', 'integer'),
  column('Progress', '.status.progress'),
  column('Revision', '.status.revision'),
  column('Reason', '.status.reason'),
  column('Since', '.status.since', 'date'),
  column('Unhealthy', '.status.unhealthy', 'integer'),
  column('Message', '.status.message', 'string', 1),
];

export const CRDS = new Map([
  definition(ROLLOUTS, 'asr', ROLLOUT_SCHEMA, {
    subresources: { status: {} },
    additionalPrinterColumns: ROLLOUT_COLUMNS,
  }),
  definition(LANE_ROLLOUTS, 'lr', LANE_ROLLOUT_SCHEMA, {
    subresources: { status: {} },
    additionalPrinterColumns: [column('Set', '.spec.applicationSet'), column('Lane', '.spec.lane'), ...ROLLOUT_COLUMNS],
  }),
  definition(POLICIES, 'rpol', POLICY_SCHEMA, {}),
  definition(DELETION_MARKERS, undefined, DELETION_MARKER_SCHEMA, {}),
  definition(DIFFS, undefined, ROLLOUT_DIFF_SCHEMA, {
    additionalPrinterColumns: [
      column('Set', '.spec.applicationSet'),
      column('Release', '.spec.release', 'integer'),
      column('Step', '.spec.step', 'integer'),
      column('Changed', '.diff.counts.applications.changed', 'integer'),
      column('Failed', '.diff.counts.applications.failed', 'integer'),
      column('Age', '.metadata.creationTimestamp', 'date'),
    ],
  }),
  definition(SNAPSHOTS, undefined, SNAPSHOT_SCHEMA, {
    additionalPrinterColumns: [
      column('Set', '.spec.applicationSet'),
      column('Age', '.metadata.creationTimestamp', 'date'),
    ],
  }),
  definition(PIECES, undefined, PIECE_SCHEMA, {
    additionalPrinterColumns: [
      column('Set', '.spec.applicationSet'),
      column('Age', '.metadata.creationTimestamp', 'date'),
    ],
  }),
]);
