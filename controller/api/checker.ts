/** Validates a value with ajv, and reports each problem as `field.path: problem`. */
import type { Ajv, ErrorObject, ValidateFunction } from 'ajv';
import { createRequire } from 'node:module';

const MAX_PROBLEMS = 50;

/** Loading ajv takes longer than starting a command, so ajv is loaded only when the first value is validated. */
export function checker(schema: object, kind: string): (value: unknown) => string[] {
  let validate: ValidateFunction | undefined;
  return (value) => {
    validate ??= compile(schema);
    if (validate(value)) return [];
    const errors = validate.errors ?? [];
    const problems = errors.slice(0, MAX_PROBLEMS).map((error) => describe(error, value, kind));
    const more = errors.length - MAX_PROBLEMS;
    return more > 0 ? [...problems, `spec: ${more} more problems`] : problems;
  };
}

function compile(schema: object): ValidateFunction {
  const library = createRequire(import.meta.url)('ajv') as { Ajv: typeof Ajv };
  const ajv = new library.Ajv({
    allErrors: true,
    allowUnionTypes: true,
    strictSchema: false,
    verbose: true,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false },
  });
  return ajv.compile(schema);
}

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  boolean: 'true or false',
  integer: 'an integer',
  number: 'a number',
  array: 'a list',
  object: 'an object',
};

function describe(error: ErrorObject, root: unknown, kind: string): string {
  const keys = error.instancePath.split('/').slice(1);
  if (error.keyword === 'required') {
    return `${fieldPath([...keys, String(error.params.missingProperty)], root)}: is required`;
  }
  const field = fieldPath(keys, root) || kind;
  if (error.keyword === 'additionalProperties') {
    return `${fieldPath([...keys, String(error.params.additionalProperty)], root)}: is not a field of a ${kind}`;
  }
  // `expected` is our own keyword: what a value must be, in words.
  const expected: unknown = error.parentSchema?.expected;
  if (typeof expected === 'string' && ['type', 'pattern'].includes(error.keyword)) {
    return `${field}: must be ${expected}${error.data === 0 ? '; put 0 in quotes' : ''}`;
  }
  if (error.keyword !== 'enum' && error.keyword !== 'type') return `${field}: ${error.message ?? 'is invalid'}`;
  const allowed = [error.schema].flat().filter((item) => item !== null && item !== 'null') as string[];
  if (error.keyword === 'enum') return `${field}: must be one of ${allowed.join(', ')}`;
  const wanted = allowed.map((type) => TYPE_NAMES[type]).join(' or ');
  const quotable = allowed.includes('string') && ['number', 'boolean'].includes(typeof error.data);
  return `${field}: must be ${wanted}, not ${nameOfValue(error.data)}${quotable ? '; put it in quotes' : ''}`;
}

function nameOfValue(value: unknown): string {
  if (value === null) return 'empty';
  if (typeof value === 'boolean') return 'a boolean';
  return TYPE_NAMES[Array.isArray(value) ? 'array' : typeof value] ?? typeof value;
}

function fieldPath(pointerKeys: string[], root: unknown): string {
  let path = '';
  let parent = root;
  for (const key of pointerKeys.map((escaped) => escaped.replaceAll('~1', '/').replaceAll('~0', '~'))) {
    if (Array.isArray(parent)) path += `[${key}]`;
    else if (/^[\w-]+$/.test(key)) path += path ? `.${key}` : key;
    else path += `[${JSON.stringify(key)}]`;
    parent = (parent as Record<string, unknown>)[key];
  }
  return path;
}
