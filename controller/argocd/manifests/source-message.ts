/** Converts a source to the repo-server's message. What the message can't hold is an error, since it would be ignored. */
import protobuf from 'protobufjs';
import type { Source } from '../../api/application.ts';
import { FieldError } from '../../lib/errors.ts';
import { canonical, isObject, type Json, type JsonObject } from '../../lib/json.ts';
import { isEmpty } from '../application/normalize.ts';
import { root } from '../repo-server-messages.ts';

/** These fields exist only in the message. In a spec, their own fields stand in their place. */
const INLINED = new Set(['resId', 'gvk']);

/** The messages whose shape differs from that of their JSON. */
const RESHAPE: Record<string, ((value: Json) => Json) | undefined> = {
  RawExtension: (value) => ({ raw: Buffer.from(canonical(value)).toString('base64') }),
  IntOrString: (value) => (typeof value === 'string' ? { type: 1, strVal: value } : { intVal: value }),
  OptionalMap: (map) => ({ map }),
  OptionalArray: (array) => ({ array }),
  KustomizeSelector(value) {
    if (!isObject(value)) return value;
    const { annotationSelector, labelSelector, name, namespace, ...gvk } = value;
    return { annotationSelector, labelSelector, resId: { name, namespace, gvk } };
  },
};

/** `path` is where the source is in its Application, for errors. */
export function sourceMessage(source: Source, path: string): JsonObject {
  return messageOf(source as JsonObject, root.lookupType('ApplicationSource'), path);
}

function messageOf(given: Json, type: protobuf.Type, path: string): JsonObject {
  const reshape = RESHAPE[type.name];
  const value = reshape ? reshape(given) : given;
  if (!isObject(value)) throw new FieldError(`${path}: must be an object`);
  const message: JsonObject = {};
  for (const [name, item] of Object.entries(value)) {
    if (item === undefined || item === null) continue;
    const field = type.fieldsArray.find((one) => one.name === name);
    const wraps = INLINED.has(name) || (reshape !== undefined && type.name !== 'KustomizeSelector');
    if (field) message[name] = fieldOf(item, field, wraps ? path : `${path}.${name}`);
    // `false` and 0 may differ from a field's default.
    else if (!isEmpty(item) || item === false || item === 0) {
      throw new FieldError(
        `${path}.${name}: this version of rollingsync does not know the field, so it can't render the source`,
      );
    }
  }
  return message;
}

function fieldOf(value: Json, field: protobuf.Field, path: string): Json {
  if (field.map) {
    if (!isObject(value)) throw new FieldError(`${path}: must be an object`);
    const entries = Object.entries(value);
    return Object.fromEntries(entries.map(([key, item]) => [key, itemOf(item ?? null, field, `${path}.${key}`)]));
  }
  if (!field.repeated) return itemOf(value, field, path);
  if (!Array.isArray(value)) throw new FieldError(`${path}: must be a list`);
  return value.map((item, index) => itemOf(item, field, `${path}[${index}]`));
}

function itemOf(value: Json, field: protobuf.Field, path: string): Json {
  field.resolve();
  if (field.resolvedType instanceof protobuf.Type) return messageOf(value, field.resolvedType, path);
  const wanted = field.type === 'bool' ? 'boolean' : field.type.startsWith('int') ? 'number' : 'string';
  if (typeof value !== wanted) throw new FieldError(`${path}: must be a ${wanted}`);
  return value;
}
