/** The fields of a RolloutPolicy, and their validation. `policy.ts` derives the types from these schemas. */
import { isObject } from '../lib/json.ts';
import { isLabelKey } from '../lib/names.ts';
import { checker } from './checker.ts';
import {
  DEFAULT_NOTIFY_EVENTS,
  NOTIFY_EVENTS,
  type Approvers,
  type Check,
  type Header,
  type PolicySpec,
  type Prerequisite,
  type StepSettings,
} from './policy.ts';
import { choice, fields, flag, integerOrText, list, number, rules, text, textMap, type FieldSchema } from './schema.ts';
import { hasLabels } from './selector.ts';
import { COUNT_PATTERN, SHARED_STEP } from './step-schema.ts';
import { APPROVERS } from './approvers-schema.ts';

const NAME = { minLength: 1, maxLength: 253 };

/** The forms that a text must have, each with the words that an error gives in place of the pattern. */
const FORMS = {
  duration: {
    pattern: '^(0|([0-9]{1,6}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4})$',
    expected: 'a duration with a unit of ms, s, m or h, such as 90s, 10m or 1h30m (a day is 24h)',
  },
  count: { pattern: COUNT_PATTERN, expected: 'a whole number, or a percentage from 0% to 100%' },
  wave: {
    pattern: '^([1-9][0-9]{0,8}|(100|[1-9][0-9]?)%)$',
    expected: 'a whole number from 1, or a percentage from 1% to 100%',
  },
  url: { pattern: '^https?://[^\\s/]', expected: 'a URL that begins with http:// or https://' },
  header: { pattern: '^[A-Za-z0-9_-]+$', expected: 'a header name of letters, digits, - and _' },
};

/**
 * The API server quotes a `pattern` that fails, but gives the message of a CEL rule. Rules count against a cost limit, so
 * only durations, whose pattern nobody could read, have one.
 */
const DURATION_RULE = rules({ [`must be ${FORMS.duration.expected}`]: `self.matches(r'${FORMS.duration.pattern}')` });

const URL = { maxLength: 2048, pattern: FORMS.url.pattern };

function duration(description: string): { type: 'string' } {
  return text(`${description} A duration such as 90s or 1h30m.`, { maxLength: 40, ...DURATION_RULE });
}

function eitherOf(a: string, b: string): object {
  return rules({ [`set either ${a} or ${b}`]: `has(self.${a}) != has(self.${b})` });
}

export const SECRET = fields(
  "A key of a Secret in the policy's namespace. The Secret must have the label rollingsync.dev/secret-type=policy.",
  { name: text("The Secret's name.", NAME), key: text("The key in the Secret's data.", NAME) },
  ['name', 'key'],
);

export const HEADER = fields(
  'An HTTP header. Set either value or secretRef.',
  {
    name: text("The header's name.", { maxLength: 253, pattern: FORMS.header.pattern }),
    value: text("The header's value, in plain text. For a credential, use secretRef instead.", { maxLength: 4096 }),
    secretRef: SECRET,
  },
  ['name'],
  eitherOf('value', 'secretRef'),
);
const HEADERS = list('HTTP headers to send, such as Authorization.', HEADER, { maxItems: 20 });

const PROMETHEUS = fields(
  'A Prometheus instant query. The check passes if the query returns data and every value is within min and max. Set min, max or both.',
  {
    address: text('The base URL of Prometheus.', URL),
    query: text('The query, in PromQL. It may contain placeholders such as {{app.name}} and {{revision}}.', {
      minLength: 1,
      maxLength: 8192,
    }),
    min: number('The lowest value that passes.'),
    max: number('The highest value that passes.'),
    headers: HEADERS,
  },
  ['address', 'query'],
  rules({
    'set min, max or both': 'has(self.min) || has(self.max)',
    'min is above max': '!has(self.min) || !has(self.max) || self.min <= self.max',
  }),
);

export const CHECK = fields(
  "A check of the step's Applications. Set either prometheus or http. A failed check halts the rollout. After an error or an empty result, the rollout waits.",
  {
    name: text("The name under which the check appears in the rollout's status.", { minLength: 1, maxLength: 63 }),
    interval: duration('How often the check runs. The default is 30s, and the minimum is 1s.'),
    prometheus: PROMETHEUS,
    http: fields(
      'An HTTP GET request. The check passes if the response has a 2xx status.',
      {
        url: text('The URL to request. It may contain placeholders such as {{app.name}} and {{revision}}.', URL),
        headers: HEADERS,
      },
      ['url'],
    ),
  },
  ['name'],
  eitherOf('prometheus', 'http'),
);

const MAX_FAILURES = integerOrText(
  "How many of the step's Applications may fail or miss the deadline without halting the rollout: a number, or a percentage such as 5%, which is rounded down.",
  { pattern: FORMS.count.pattern, minimum: 0 },
);

const SETTINGS = {
  soak: duration(
    'How long each Application that the release changed must stay Healthy, without a break, before the next step starts or the release completes.',
  ),
  deadline: duration(
    'How long an Application may take to become Synced and Healthy before it counts as failed. Time spent waiting for maxUpdate, a sync window, an approval or a pause does not count. 0 means no limit.',
  ),
  rollbackAfter: duration(
    'With onFailure: Rollback, how long a failure must last before the rollback starts. The default is 0, which rolls back at once.',
  ),
  approval: flag(
    'If true, the step starts only after a person has approved the release for it, for example with "rollingsync approve".',
  ),
  approvers: APPROVERS,
  diff: flag(
    'If true, the controller stores what each release changes in the manifests of the step, for "rollingsync diff" and the dashboard. The default is true if the step needs an approval.',
  ),
  maxFailures: MAX_FAILURES,
  waves: list(
    "Splits the step into waves, each with the step's soak and checks after it. Each entry says how many Applications have the release after that wave, and the last wave takes the rest. So [1, 10%, 50%] gives four waves. An empty list gives one.",
    integerOrText('A number, or a percentage such as 10%, which is rounded down to at least 1.', {
      pattern: FORMS.wave.pattern,
      minimum: 1,
    }),
    { maxItems: 20 },
  ),
  waveBy: text(
    'A label, such as cluster. The waves then count its values instead of Applications, and Applications with the same value are in one wave.',
    { minLength: 1, maxLength: 317 },
  ),
  checks: list(
    'Checks that must pass before the rollout goes on. They run repeatedly during the soak, and once more after it ends.',
    CHECK,
    {
      maxItems: 20,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
    },
  ),
};

export const DEFAULTS = fields(
  'Settings for all steps. An entry in spec.steps overrides them, setting by setting.',
  SETTINGS,
);

const MATCH = textMap(
  'Application labels. The entry applies to every step that contains an Application with all of these labels.',
  { minProperties: 1 },
);

export const NOTIFICATION = fields(
  "A webhook that receives the rollout's events, as JSON that Slack's incoming webhooks accept. Set either url or urlSecretRef. A failed notification never delays a rollout.",
  {
    url: text("The webhook's URL, in plain text. If the URL contains a credential, use urlSecretRef instead.", URL),
    urlSecretRef: SECRET,
    headers: HEADERS,
    events: list(
      `The events to send. The default is ${DEFAULT_NOTIFY_EVENTS.join(', ')}.`,
      choice('An event.', NOTIFY_EVENTS),
    ),
  },
  [],
  eitherOf('url', 'urlSecretRef'),
);

export const RESOURCE = fields(
  'Selects resources by group, kind, name and namespace.',
  {
    group: text('The API group, such as apps. The default is the core group.'),
    kind: text('The kind, such as Deployment.', NAME),
    name: text("The resource's name. If omitted, any name matches.", NAME),
    namespace: text("The resource's namespace. If omitted, any namespace matches.", NAME),
  },
  ['kind'],
);

const LABEL_NAME = text("A label's name.", { minLength: 1, maxLength: 317 });

export const PREREQUISITE = fields(
  'Applications that wait for other Applications.',
  {
    match: textMap(
      'The Applications of the set that have all of these labels wait. If omitted, all wait, except those that requires selects.',
    ),
    requires: textMap(
      'They wait for the Applications that have all of these labels, in any ApplicationSet of the namespace or in none.',
      { minProperties: 1 },
    ),
    sameLabels: list(
      'An Application waits only for those that have its own values of these labels. If omitted, it waits for those with the same destination cluster. With an empty list, it waits for all.',
      LABEL_NAME,
      { maxItems: 10 },
    ),
  },
  ['requires'],
);

export const SPEC = fields('How the ApplicationSets that use this policy are rolled out.', {
  rollingSync: fields(
    'Steps for each ApplicationSet that has strategy.type: RollingSync and no steps of its own.',
    { steps: list('The steps, in order.', SHARED_STEP, { minItems: 1, maxItems: 100 }) },
    ['steps'],
  ),
  lanes: fields(
    'Splits the set into lanes. Each lane goes through the steps by itself, with its own releases, gates, failures and history.',
    {
      by: list(
        'Application labels. There is one lane for each combination of their values, and one for the Applications that lack any of them.',
        LABEL_NAME,
        { minItems: 1, maxItems: 5, 'x-kubernetes-list-type': 'set' },
      ),
    },
    ['by'],
  ),
  prerequisites: list(
    'An Application is not created, and gets no spec or sync of a release, until the Applications that it requires are Healthy and up to date. It is deleted before them.',
    PREREQUISITE,
    { maxItems: 200 },
  ),
  defaults: DEFAULTS,
  steps: list(
    'Settings for particular steps. If several entries give a step the same setting, the strictest value applies, and the checks of all those entries run.',
    fields(
      'Settings for the steps that match selects.',
      { match: MATCH, ...SETTINGS },
      ['match'],
      rules({
        'approvers has no effect with approval: false': '!has(self.approvers) || !has(self.approval) || self.approval',
      }),
    ),
    { maxItems: 100 },
  ),
  onFailure: choice(
    'What happens when a step fails. Halt, the default, stops the rollout where it is. Rollback returns the Applications that the release reached to their previous spec and revision.',
    ['Halt', 'Rollback'],
  ),
  onNewRelease: choice(
    'What happens when a commit arrives during a rollout. With Supersede, the default, a new release replaces the current release at once. With Finish, the commit waits until the current release is complete or halted. With Pipeline, each step finishes what it has begun, and then takes the newest release that the steps before it have passed. Pipeline implies pinRevisions and createInOrder.',
    ['Supersede', 'Finish', 'Pipeline'],
  ),
  pinRevisions: flag(
    "If true, each source's targetRevision in an Application is the exact revision of its release. An Application that waits for its turn is then Synced, and self-heal works. The controller notices new commits itself.",
  ),
  createInOrder: flag('If true, a new Application is not created until the rollout reaches its step.'),
  protectFromDeletion: flag(
    'If true, the Applications of a deleted ApplicationSet are kept until a person confirms their deletion.',
  ),
  dependsOn: list(
    'Other ApplicationSets in the same namespace. No Application is updated until their rollouts have finished.',
    text('The name of an ApplicationSet.', NAME),
    {
      maxItems: 100,
    },
  ),
  notify: list("Webhooks to notify of the rollout's events.", NOTIFICATION, { maxItems: 20 }),
  drift: fields('Differences between the live resources and their source that should not block a rollout.', {
    ignoreRestarts: flag(
      'If true, adds ignoreDifferences to each Application, so that restarting a workload does not make the Application OutOfSync.',
    ),
    acceptOutOfSync: list(
      'Resources that may stay OutOfSync. After a successful sync, an Application counts as Synced if only these resources differ.',
      RESOURCE,
      {
        maxItems: 200,
      },
    ),
  }),
  restartOnConfigChange: flag(
    'If true, when a sync changes a ConfigMap or Secret, the workloads that use it are restarted.',
  ),
  recreate: fields(
    'Deletes and recreates a resource when a sync fails only because one of its fields is immutable.',
    { kinds: list('The only kinds that may be recreated.', text('A kind, such as Job.', NAME), { maxItems: 100 }) },
    ['kinds'],
  ),
});

export const POLICY_SCHEMA: FieldSchema = fields(
  'A RolloutPolicy adds approvals, soak times, checks and other rules to a rollout. An ApplicationSet uses a policy by naming it in the annotation rollingsync.dev/policy.',
  { spec: SPEC },
);

/** Unlike the API server, ajv must be told to refuse unknown fields, what an int-or-string is, and what form a text has. */
function forAjv(schema: unknown): unknown {
  if (!isObject(schema)) return schema;
  const entries = Object.entries(schema).map(([key, value]) => [key, forAjv(value)] as const);
  const isDuration = Object.entries(DURATION_RULE).every(([keyword, value]) => schema[keyword] === value);
  const form = isDuration ? FORMS.duration : Object.values(FORMS).find(({ pattern }) => pattern === schema.pattern);
  return {
    ...(schema.type === 'object' && { additionalProperties: false }),
    ...(schema['x-kubernetes-int-or-string'] === true && { type: ['integer', 'string'] }),
    ...form,
    ...Object.fromEntries(entries),
  };
}

const problemsIn = checker({ type: 'object', properties: { spec: forAjv(SPEC) } }, 'RolloutPolicy');

/**
 * Lists a policy's problems, each as `field.path: problem`. ajv can't run the CEL rules, so they are repeated here.
 * `more` lets the caller report further problems in each check.
 */
export function checkPolicy(policy: { spec?: unknown }, more: (check: Check) => string[] = () => []): string[] {
  const problems = problemsIn(policy);
  if (problems.length > 0) return problems;
  const { defaults = {}, steps = [], notify = [], lanes, prerequisites } = (policy.spec ?? {}) as PolicySpec;
  const inSettings = ({ checks, waves, approvers }: StepSettings): string[] => [
    ...within('checks', checks, (check) => [...inCheck(check), ...more(check)]),
    ...inWaves(waves),
    ...(approvers ? inApprovers(approvers) : []),
  ];
  return [
    ...inSettings(defaults).map((problem) => `spec.defaults.${problem}`),
    ...within('spec.steps', steps, inSettings),
    ...within('spec.steps', steps, ({ approval, approvers }) =>
      approvers && approval === false ? ['approvers: has no effect with approval: false; remove one of the two'] : [],
    ),
    ...inLabelNames('spec.lanes.by', lanes?.by),
    ...within('spec.prerequisites', prerequisites, inPrerequisite),
    ...within('spec.notify', notify, (one) => [...oneOf(one, 'url', 'urlSecretRef'), ...inHeaders(one)]),
  ];
}

function within<T>(field: string, items: T[] | undefined, problemsOf: (item: T) => string[]): string[] {
  return (items ?? []).flatMap((item, index) => problemsOf(item).map((problem) => `${field}[${index}].${problem}`));
}

function oneOf<T>(value: T, a: keyof T & string, b: keyof T & string): string[] {
  return (value[a] === undefined) === (value[b] === undefined) ? [`${a}: set either this or ${b}`] : [];
}

function inApprovers({ users = [], groups = [], minimum = 1 }: Approvers): string[] {
  const people = new Set(users).size;
  if (groups.length > 0 || people >= minimum) return [];
  return people === 0
    ? ['approvers: name a user or a group']
    : [`approvers.minimum: is ${minimum}, and without a group no more than ${people} can approve`];
}

/** Whoever writes [10%, 10%, 10%] means each wave's own size. */
function inWaves(waves: StepSettings['waves'] = []): string[] {
  const sizes = waves.map((size) => ({ value: Number.parseInt(String(size)), isShare: String(size).endsWith('%') }));
  const index = sizes.findIndex(({ value, isShare }, at) =>
    sizes.slice(0, at).some((earlier) => earlier.isShare === isShare && earlier.value >= value),
  );
  return index < 0
    ? []
    : [`waves[${index}]: must be above the entries before it, since each counts the earlier waves too`];
}

function inLabelNames(field: string, names: string[] = []): string[] {
  return names.flatMap((name, index) => {
    if (!isLabelKey(name)) return `${field}[${index}]: ${JSON.stringify(name)} is not a valid label name`;
    return names.indexOf(name) < index ? `${field}[${index}]: ${JSON.stringify(name)} is listed twice` : [];
  });
}

function inPrerequisite({ match = {}, requires, sameLabels }: Prerequisite): string[] {
  const cycle = 'requires: selects every Application that match does, and an Application cannot wait for itself';
  return [...(hasLabels(match, requires) ? [cycle] : []), ...inLabelNames('sameLabels', sameLabels)];
}

function inHeaders({ headers }: { headers?: Header[] }): string[] {
  return within('headers', headers, (header) => oneOf(header, 'value', 'secretRef'));
}

function inCheck(check: Check): string[] {
  const { prometheus, http = {} } = check;
  const { min = -Infinity, max = Infinity } = prometheus ?? { min: 0 };
  return [
    ...oneOf(check, 'prometheus', 'http'),
    ...(min === -Infinity && max === Infinity ? ['prometheus: set min, max or both'] : []),
    ...(min > max ? ['prometheus.min: is above max'] : []),
    ...inHeaders(prometheus ?? {}).map((problem) => `prometheus.${problem}`),
    ...inHeaders(http).map((problem) => `http.${problem}`),
  ];
}
