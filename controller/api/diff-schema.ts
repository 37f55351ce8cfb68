/** The fields of a step's diff, and of the RolloutDiff that stores it. `diff.ts` derives the types from these schemas. */
import { choice, fields, flag, integer, list, text, time } from './schema.ts';

const CHANGE = {
  group: text("The resource's API group. Omitted for the core group."),
  kind: text("The resource's kind."),
  namespace: text("The resource's namespace."),
  name: text("The resource's name."),
  action: choice(
    'What happens to the resource. pruned means that it is no longer in the manifests. recreated means that it must be deleted and created again, as far as the manifests tell.',
    ['added', 'changed', 'pruned', 'recreated'],
  ),
  hook: flag('The resource is a hook.'),
  note: text('Why the resource is recreated, or why Argo CD will not prune it.'),
};

const WHO = {
  count: integer('The number of Applications.'),
  applications: list("The Applications' names. A cut may shorten the list.", text("An Application's name.")),
};

export const RESOURCE_CHANGE = fields('A change to a resource.', CHANGE, ['kind', 'name', 'action']);
export const APPLICATIONS = fields('Some Applications.', WHO, ['count', 'applications']);

export const RESOURCE_DIFF = fields(
  'The diff of one resource.',
  {
    ...CHANGE,
    lines: list("A unified diff of the resource's YAML.", text('A line that starts with @@, +, - or a space.')),
    untried: list(
      'Present if no earlier step has had some of this change. A cut may leave it empty.',
      integer('The index in lines of such a line.'),
    ),
    omittedLines: integer('How many lines a cut has left out.'),
  },
  ['kind', 'name', 'action', 'lines'],
);

export const GROUP = fields(
  'Applications whose changed lines are the same, apart from their own names. The text is that of the first.',
  {
    ...WHO,
    fate: choice('Present if the Applications themselves are created or deleted.', ['created', 'deleted']),
    resources: list('The resources that change.', RESOURCE_DIFF),
    omittedResources: integer('How many resources a cut has left out.'),
  },
  ['count', 'applications', 'resources'],
);

export const HIGHLIGHT = fields(
  'A change that deserves attention. The resource is named as in the first Application.',
  {
    ...CHANGE,
    ...WHO,
    fields: list(
      'In a changed resource, the first few fields that no earlier step has had.',
      text('A path, such as spec.replicas.'),
    ),
  },
  ['kind', 'name', 'action', 'count', 'applications'],
);

export const FAILURE = fields(
  'Applications that could not be rendered, for the same cause.',
  {
    ...WHO,
    side: choice('Whether that concerns what they ran before the change, or what they run after it.', [
      'before',
      'after',
    ]),
    cause: text('The error.'),
  },
  ['count', 'applications', 'side', 'cause'],
);

export const COUNTS = fields(
  'How much changes. The counts are never cut.',
  {
    applications: fields(
      'Numbers of Applications.',
      {
        total: integer('Those that the step has, and those that it loses.'),
        changed: integer('Those whose manifests change, or that are created or deleted.'),
        created: integer('Those that are created.'),
        deleted: integer('Those that are deleted.'),
        failed: integer('Those that could not be rendered.'),
      },
      ['total', 'changed', 'created', 'deleted', 'failed'],
    ),
    resources: fields(
      'Numbers of resources, over all Applications.',
      {
        added: integer('Those that are added.'),
        changed: integer('Those that change. A hook that is removed counts here, since nothing is pruned for it.'),
        pruned: integer('Those that are no longer in the manifests.'),
        recreated: integer('Those that must be deleted and created again.'),
        untried: integer('Those with a change that no earlier step has had.'),
      },
      ['added', 'changed', 'pruned', 'recreated', 'untried'],
    ),
  },
  ['applications', 'resources'],
);

export const STEP_DIFF = fields(
  'What changes in the manifests of one step. It holds no value of a Secret.',
  {
    step: integer("The step's number. Omitted for the Applications that are in no step."),
    counts: COUNTS,
    prunedOrRecreated: list('The resources that are pruned or recreated.', HIGHLIGHT),
    untried: list(
      'What reaches this step without any earlier step having had it. Empty in the first step that has Applications.',
      HIGHLIGHT,
    ),
    failures: list('The Applications whose changes are not shown.', FAILURE),
    groups: list('The changes.', GROUP),
    cut: flag('Something was left out or shortened, to keep within a limit.'),
  },
  ['counts', 'prunedOrRecreated', 'untried', 'failures', 'groups'],
);

export const SUBJECT = fields(
  'What the diff was made for.',
  {
    applicationSet: text("The ApplicationSet's name."),
    release: integer("The release's number."),
    releaseStartedAt: time('When the release began. This tells it from an earlier release with the same number.'),
    step: integer("The step's number."),
    members: text("A digest of the names of the step's Applications."),
    inputs: text(
      "Digests of what each Application ran and what the release has for it, compressed. The format is the controller's own.",
    ),
    failedRenderings: integer(
      'How many Applications of this step and of earlier steps could not be rendered. The controller tries those again.',
    ),
  },
  ['applicationSet', 'release', 'releaseStartedAt', 'step', 'members', 'inputs', 'failedRenderings'],
);

export const ROLLOUT_DIFF_SCHEMA = fields(
  'A RolloutDiff holds what one release changes in the manifests of one step of an ApplicationSet. The controller creates and deletes it, and "rollingsync diff" shows it. It holds no value of a Secret, but it does show ConfigMaps.',
  { spec: SUBJECT, diff: STEP_DIFF },
  ['spec', 'diff'],
);
