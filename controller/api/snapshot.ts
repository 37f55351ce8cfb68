/** The ReleaseSnapshot, in which the controller stores the specs and the revisions of releases. */
import type { Static } from 'typebox';
import type { KubeObject, Resource } from './kubernetes.ts';
import { fields, list, text } from './schema.ts';

export const SNAPSHOTS: Resource = {
  group: 'rollingsync.dev',
  version: 'v1alpha1',
  plural: 'releasesnapshots',
  kind: 'ReleaseSnapshot',
};

/** On a ReleaseSnapshot: a digest of its set's name, which may be too long for a label. */
export const SET_DIGEST_LABEL = 'rollingsync.dev/set-digest';

export const SNAPSHOT_SCHEMA = fields(
  'A ReleaseSnapshot holds the revisions of a release of an ApplicationSet, or the specs of some of its Applications. Releases share the specs that they have in common. The controller creates and deletes it. Let only those read it who may read Applications.',
  {
    spec: fields(
      'What is stored. It is never changed.',
      {
        applicationSet: text("The ApplicationSet's name."),
        id: text('A digest of the content.'),
        parts: list("The ReleaseSnapshots that hold this release's specs.", text("A ReleaseSnapshot's spec.id.")),
        data: text("The revisions or the specs, compressed. The format is the controller's own."),
      },
      ['applicationSet', 'id', 'data'],
    ),
  },
  ['spec'],
);

export type SnapshotObject = KubeObject & Static<typeof SNAPSHOT_SCHEMA>;
