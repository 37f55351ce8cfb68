/** Who may approve a step. A RolloutPolicy has these fields, and the status of a step repeats them. */
import { fields, integer, list, rules, text } from './schema.ts';

const NAME = { minLength: 1, maxLength: 253 };

export const APPROVERS = fields(
  'Who may approve the step, or promote past it. Only verified names count, and each person counts once. This implies approval: true.',
  {
    users: list('These people count.', text('A user name, in Kubernetes or in Argo CD.', NAME), { maxItems: 100 }),
    groups: list('The members of these groups count.', text("A group's name.", NAME), { maxItems: 20 }),
    minimum: integer('How many people must approve. The default is 1.', { minimum: 1, maximum: 20 }),
  },
  [],
  rules({
    'name a user or a group':
      '(has(self.users) && size(self.users) > 0) || (has(self.groups) && size(self.groups) > 0)',
    'minimum is above the number of users, and no group is named':
      '!has(self.minimum) || !has(self.users) || self.minimum <= size(self.users) || (has(self.groups) && size(self.groups) > 0)',
  }),
);
