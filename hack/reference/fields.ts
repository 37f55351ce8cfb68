/** The fields of a CRD, as a section with a table for each object in its schema. */
import type { FieldSchema } from '../../controller/api/schema.ts';
import { code, paragraphs, sentence, table } from './markdown.ts';

interface Schema extends FieldSchema {
  properties?: Record<string, Schema>;
  required?: readonly string[];
  items?: Schema;
  additionalProperties?: Schema;
  enum?: readonly string[];
  format?: string;
  minimum?: number;
  maxItems?: number;
  maxLength?: number;
  'x-kubernetes-validations'?: { message: string }[];
}

/** The path under which each object is described. An object that several fields share is described once. */
type Sections = Map<Schema, string>;

export function fieldRegions(root: Schema): Map<string, string> {
  const sections: Sections = new Map();
  for (const [name, field] of Object.entries(root.properties ?? {})) collect(field, name, sections);
  const text = paragraphs(...[...sections].map(([schema, path]) => section(schema, path, sections)));
  return new Map([['fields', text]]);
}

function collect(schema: Schema, path: string, sections: Sections): void {
  if (schema.items) collect(schema.items, `${path}[]`, sections);
  if (!schema.properties || sections.has(schema)) return;
  sections.set(schema, path);
  for (const [name, field] of Object.entries(schema.properties)) collect(field, `${path}.${name}`, sections);
}

function section(schema: Schema, path: string, sections: Sections): string {
  const rows = Object.entries(schema.properties ?? {}).map(([name, field]) => [
    code(name) + (schema.required?.includes(name) ? ' (required)' : ''),
    typeOf(field, sections),
    meaningOf(field),
  ]);
  const rules = schema['x-kubernetes-validations']?.map(({ message }) => `"${message}"`);
  return paragraphs(
    `### ${code(path)}`,
    schema.description && sentence(schema.description),
    table(['Field', 'Type', 'Meaning'], rows),
    rules && `The API server refuses an invalid entry with: ${rules.join(', ')}.`,
  );
}

function typeOf(schema: Schema, sections: Sections): string {
  const path = sections.get(schema);
  if (path !== undefined) return `[object](#${path.toLowerCase().replace(/\W/g, '')})`;
  if (schema.items) return `list of ${typeOf(schema.items, sections)}`;
  if (schema.additionalProperties) return `map of ${typeOf(schema.additionalProperties, sections)}`;
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.format === 'date-time') return 'time';
  return schema.type?.toString() ?? 'integer or string';
}

/** An object's row has only the first sentence of its description, since its own section has the whole. */
function meaningOf({ description = '', properties, items, minimum, maxItems, maxLength }: Schema): string {
  const isPlainList = items !== undefined && !items.properties && !items.enum;
  const parts = [
    sentence(properties ? description.replace(/\. .*/, '') : description),
    isPlainList && items.description && `Each entry: ${sentence(items.description)}`,
    minimum !== undefined && `At least ${minimum}.`,
    maxItems !== undefined && `At most ${maxItems} entries.`,
    maxLength !== undefined && `At most ${maxLength} characters.`,
  ];
  return parts.filter(Boolean).join(' ');
}
