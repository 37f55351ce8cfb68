/** The fields of a LaneRollout. */
import { ALWAYS_IN_STATUS, SPEC, STATUS_FIELDS } from './rollout-schema.ts';
import { fields, rules, text } from './schema.ts';

const IMMUTABLE = { minLength: 1, ...rules({ 'cannot be changed': 'self == oldSelf' }) };

const { lanes: _lanes, ...LANE_STATUS_FIELDS } = STATUS_FIELDS;

export const LANE_ROLLOUT_SCHEMA = fields(
  'A LaneRollout shows and controls the rollout of one lane of an ApplicationSet. The controller creates and deletes it.',
  {
    spec: fields(
      "Manual controls for the lane. The pause and the holds of the set's ApplicationSetRollout apply too.",
      {
        applicationSet: text("The ApplicationSet's name.", { ...IMMUTABLE, maxLength: 253 }),
        lane: text("The lane's name: its values of the labels in the policy's lanes.by, joined by a slash.", {
          ...IMMUTABLE,
          maxLength: 320,
        }),
        ...SPEC.properties,
      },
      ['applicationSet', 'lane'],
    ),
    status: fields(
      "The state of the lane's rollout. Only the controller writes it.",
      LANE_STATUS_FIELDS,
      ALWAYS_IN_STATUS,
    ),
  },
  ['spec'],
);
