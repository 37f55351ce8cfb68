/**
 * An object that names every field of `T`, the optional ones too. What the server shows is built as such objects, so a
 * new field of a view does not compile until someone has decided whether it can tell of another project.
 */
export type EveryField<T> = { [Field in keyof Required<T>]: T[Field] };

/** For the fields that are shown as they are. */
export function pick<T, Field extends keyof T>(whole: T, ...fields: Field[]): EveryField<Pick<T, Field>> {
  return Object.fromEntries(fields.map((field) => [field, whole[field]])) as EveryField<Pick<T, Field>>;
}
