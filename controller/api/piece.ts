/** The RolloutPiece, which holds a part of a large rollout's `status.ledger` or `status.standings`. */
import type { Static } from 'typebox';
import type { KubeObject, Resource } from './kubernetes.ts';
import { fields, text } from './schema.ts';

export const PIECES: Resource = {
  group: 'rollingsync.dev',
  version: 'v1alpha1',
  plural: 'rolloutpieces',
  kind: 'RolloutPiece',
};

export const PIECE_SCHEMA = fields(
  'A RolloutPiece holds the state of some Applications of a rollout that is too large for one object. The status of the ApplicationSetRollout or LaneRollout names its pieces. The controller creates and deletes them.',
  {
    spec: fields(
      'What is stored. It is never changed.',
      {
        applicationSet: text("The ApplicationSet's name."),
        id: text('What the status calls this piece. It ends with a digest of the data.'),
        data: text("The entries, compressed. The format is the controller's own."),
      },
      ['applicationSet', 'id', 'data'],
    ),
  },
  ['spec'],
);

export type PieceObject = KubeObject & Static<typeof PIECE_SCHEMA>;
