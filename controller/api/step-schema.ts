/** A step that a RolloutPolicy defines for its sets. Their ApplicationSetRollouts keep a copy. */
import { choice, fields, integerOrText, list, text } from './schema.ts';

/** A whole number, or a percentage. */
export const COUNT_PATTERN = '^([0-9]{1,9}|(100|[0-9]{1,2})%)$';

export const SHARED_STEP = fields("A step, as in an ApplicationSet's strategy.", {
  matchExpressions: list(
    'The step selects the Applications whose labels match all of these. Without any, it selects all that are left.',
    fields(
      'A condition on one label.',
      {
        key: text("The label's name.", { minLength: 1, maxLength: 317 }),
        operator: choice('An Application without the label matches NotIn.', ['In', 'NotIn']),
        values: list("The label's values.", text('A value.', { maxLength: 63 }), { minItems: 1, maxItems: 1000 }),
      },
      ['key', 'operator', 'values'],
    ),
    { maxItems: 20 },
  ),
  maxUpdate: integerOrText(
    "How many of the step's Applications may be updating at the same time: a number, or a percentage such as 25%. The default is all.",
    { pattern: COUNT_PATTERN, minimum: 0 },
  ),
});
