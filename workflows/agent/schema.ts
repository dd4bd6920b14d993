import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';

/** One that validates, and can be shown to a model: Zod from 4.2, for one. */
export type Schema<T = unknown> = StandardSchemaV1<unknown, T> & StandardJSONSchemaV1<unknown, T>;

export type JsonSchema = Record<string, unknown>;

export class Misfit extends Error {
  constructor(
    message: string,
    /** The fields at fault, if a schema found it. */
    readonly places?: string[],
  ) {
    super(message);
  }
}

/** The data as its schema gives it. */
export async function parse<T>(schema: StandardSchemaV1<unknown, T>, data: unknown): Promise<T> {
  const result = await schema['~standard'].validate(data);
  if (!result.issues) return result.value;
  const issues = result.issues.slice(0, 5);
  const places = issues.map(
    ({ path = [] }) =>
      path.map((part) => String(typeof part === 'object' ? part.key : part)).join('.') || 'the top',
  );
  throw new Misfit(issues.map(({ message }, index) => `${places[index]}: ${message}`).join('; '), places);
}

/** What the schema accepts. */
export function jsonSchemaOf(schema: Schema): JsonSchema {
  return schema['~standard'].jsonSchema.input({
    target: 'draft-2020-12',
    libraryOptions: { unrepresentable: 'any' },
  });
}

/** Less its patterns and formats, which can be stricter in JSON Schema than they were: a pattern loses its flags. */
export function shapeOf(schema: Schema): JsonSchema {
  const loose = (key: string, value: unknown): unknown =>
    (key === 'pattern' || key === 'format') && typeof value === 'string' ? undefined : value;
  return JSON.parse(JSON.stringify(jsonSchemaOf(schema), loose)) as JsonSchema;
}
