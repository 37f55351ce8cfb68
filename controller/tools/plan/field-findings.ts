/** Finds unknown fields. The API server drops or refuses them, so the setting that the author meant is missing. */
import { POLICY_SCHEMA } from '../../api/policy-schema.ts';
import { POLICY_ANNOTATION } from '../../api/policy.ts';
import { annotationMeantBy } from '../../api/set-annotations.ts';
import { DEFINITIONS, SET_SCHEMA, type Schema } from '../../api/set-schema.ts';
import { SPEC, type Field } from '../../argocd/application/normalize-fields.ts';
import { isObject, type JsonObject } from '../../lib/json.ts';
import { ownValue } from '../../lib/merge-patch.ts';
import { error, pathTo, STEPS, warning, type Finding } from './model.ts';
import { didYouMean } from './spelling.ts';

const MAX_DEPTH = 40;

const anyOf = (names: string): Record<string, Schema> => Object.fromEntries(names.split(' ').map((name) => [name, {}]));
const METADATA = anyOf(
  'name generateName namespace labels annotations finalizers ownerReferences managedFields uid resourceVersion ' +
    'generation selfLink creationTimestamp deletionTimestamp deletionGracePeriodSeconds',
);
const OBJECT = { ...anyOf('apiVersion kind status'), metadata: { properties: METADATA } };

/**
 * Converts the table in `normalize-fields.ts` to a schema. That table has all of an Application's fields, while the
 * set's schema has only the fields that we read.
 */
function schemaOf({ shape, each }: Field): Schema {
  if (shape)
    return { properties: Object.fromEntries([...shape.fields].map(([name, field]) => [name, schemaOf(field)])) };
  return each?.shape ? { items: schemaOf(each) } : {};
}
const TEMPLATE: Schema = { properties: { ...DEFINITIONS.template?.properties, spec: schemaOf(SPEC) } };

const POLICY: Schema = { properties: { ...(POLICY_SCHEMA as Schema).properties, ...OBJECT } };
const POLICY_FIELDS = POLICY.properties?.spec?.properties ?? {};
const POLICY_SETTINGS = { ...POLICY_FIELDS, ...POLICY_FIELDS.defaults?.properties };

/** Where the fields of a strategy belong. */
const HOMES: Record<string, string> = {
  strategy: 'spec',
  rollingSync: 'spec.strategy',
  deletionOrder: 'spec.strategy',
  steps: 'spec.strategy.rollingSync',
  maxUpdate: STEPS,
};

/**
 * The fields that limit what is generated, or synced at once. If such a field is ignored, more is deployed than was
 * meant.
 */
const NARROWING = /^spec\.strategy\b|^spec\.generators\b.*\.(\w*(selector|filter|label)|directories\b|files\b)/i;

interface UnknownField {
  key: string;
  /** The object that has the unknown field, that object's path, and the fields that are known there. */
  owner: JsonObject;
  path: string;
  known: Record<string, Schema>;
}

export function setFieldFindings(set: JsonObject): Finding[] {
  const unknown = unknownIn(set, { properties: { ...SET_SCHEMA.properties, ...OBJECT } }, '', 0);
  return [...annotationFindings(set), ...unknown.map(judgeInSet)];
}

export function policyFieldFindings(policy: JsonObject): Finding[] {
  return unknownIn(policy, POLICY, '', 0).map((field) => {
    const { key, path, known } = field;
    const parents = parentsOf(field);
    const homes = parents.length === 0 && ownValue(POLICY_FIELDS, key) ? ['spec'] : parents;
    return error(
      `${pathTo(path, key)}: is not a known field${didYouMean(key, Object.keys(known)) || belongsIn(homes)}`,
    );
  });
}

/** Of a field that is written twice, only the last counts. In a list, the dash of a new item is probably missing. */
export function repeatedFieldFindings(fields: string[], isPolicy: boolean): Finding[] {
  return fields.map((field) => {
    const hint = /\[\d+\]\.[\w-]+$/.test(field) ? '; is a dash missing?' : '';
    const severity = isPolicy || NARROWING.test(field) ? error : warning;
    return severity(`${field}: is written twice, and only the last counts${hint}`);
  });
}

function annotationFindings(set: JsonObject): Finding[] {
  const mapAt = (path: string): JsonObject => {
    const map = path.split('.').reduce<unknown>((value, key) => (isObject(value) ? value[key] : undefined), set);
    return isObject(map) ? map : {};
  };
  const annotations = mapAt('metadata.annotations');
  const findings = Object.entries(annotations).flatMap(([key, value]) => {
    const field = pathTo('metadata.annotations', key);
    if (key === POLICY_ANNOTATION && !value) return error(`${field}: is empty; name a RolloutPolicy, or remove it`);
    const meant = annotationMeantBy(key);
    return meant ? error(`${field}: is not one of our annotations; did you mean "${meant}"?`) : [];
  });
  const misplaced = [
    'metadata',
    'metadata.labels',
    'spec.template.metadata.annotations',
    'spec.template.metadata.labels',
  ]
    .filter((path) => POLICY_ANNOTATION in mapAt(path) && !(POLICY_ANNOTATION in annotations))
    .map((path) =>
      error(`${pathTo(path, POLICY_ANNOTATION)}: names no policy here; it belongs in metadata.annotations`),
    );
  return [...findings, ...misplaced];
}

function unknownIn(value: unknown, declared: Schema, path: string, depth: number): UnknownField[] {
  const defined = DEFINITIONS[declared.$ref?.split('/').pop() ?? ''] ?? declared;
  const { properties, items } = defined.properties === DEFINITIONS.template?.properties ? TEMPLATE : defined;
  if (depth > MAX_DEPTH) return [];
  if (items && Array.isArray(value))
    return value.flatMap((item, at) => unknownIn(item, items, `${path}[${at}]`, depth + 1));
  if (!properties || !isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const schema = ownValue(properties, key);
    return schema
      ? unknownIn(inner, schema, pathTo(path, key), depth + 1)
      : { key, owner: value, path, known: properties };
  });
}

/**
 * A field that resembles no known field may come from a newer Argo CD, so it is only a warning. It is an error if
 * ignoring the field would deploy more than was meant.
 */
function judgeInSet(field: UnknownField): Finding {
  const { key, owner, path, known } = field;
  const parents = parentsOf(field);
  const hint =
    stepHint(field) ||
    didYouMean(key, Object.keys(known)) ||
    belongsIn(parents.length === 1 ? parents : [ownValue(HOMES, key) ?? []].flat());
  const message = `${pathTo(path, key)}: is not a known field`;
  if (hint) return error(message + hint);
  const value = owner[key];
  const holdsStrategy = isObject(value) && Object.keys(value).some((inner) => ownValue(HOMES, inner));
  const isRemark = ['name', 'description'].includes(key) && isStep(path) && Boolean(owner.matchExpressions);
  if (isRemark || !(holdsStrategy || NARROWING.test(pathTo(path, key)))) return warning(message);
  return error(`${message}, so it would be ignored; the fields here are ${Object.keys(known).join(', ')}`);
}

function isStep(path: string): boolean {
  return path.replace(/\[\d+\]$/, '') === STEPS;
}

function stepHint({ key, owner, path }: UnknownField): string {
  if (!isStep(path)) return '';
  if (key !== 'steps' && ownValue(POLICY_SETTINGS, key)) return '; it belongs in a RolloutPolicy';
  if (key !== 'matchLabels') return '';
  const labels = Object.entries(isObject(owner.matchLabels) ? owner.matchLabels : { KEY: 'VALUE' });
  const expressions = labels.map(
    ([label, value]) => `{key: ${label}, operator: In, values: [${JSON.stringify(value)}]}`,
  );
  const effect = owner.matchExpressions ? 'more' : 'everything';
  return ` of a step, which would select ${effect}; write matchExpressions: [${expressions.join(', ')}]`;
}

/** The paths under which the field would be known, if it were indented one more level. */
function parentsOf({ key, path, known }: UnknownField): string[] {
  return Object.entries(known)
    .filter(([, { properties, items }]) => ownValue(properties ?? items?.properties ?? {}, key))
    .map(([name]) => pathTo(path, name));
}

function belongsIn(paths: string[]): string {
  return paths.length > 0 ? `; does it belong in ${paths.join(' or ')}?` : '';
}
