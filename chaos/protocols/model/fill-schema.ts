import type { JsonSchema } from '../../core/model-script.js';

/** The value of every field in these documents, by its name. Later documents win. */
export function factsIn(documents: unknown[], facts = new Map<string, unknown>()): Map<string, unknown> {
  for (const document of documents) {
    if (typeof document !== 'object' || document === null) continue;
    factsIn(Object.values(document), facts);
    for (const [name, value] of Object.entries(document)) facts.set(name, value);
  }
  return facts;
}

const FORMATS: Record<string, string> = {
  date: '2030-01-01',
  'date-time': '2030-01-01T12:00:00Z',
  time: '12:00:00Z',
  email: 'scripted@example.com',
  uri: 'https://example.com/',
  uuid: '00000000-0000-4000-8000-000000000001',
};

function referredTo(reference: string, root: JsonSchema): JsonSchema {
  const path = reference.split('/').slice(1);
  return path.reduce(
    (inner: JsonSchema, key) => (Reflect.get(inner, key) as JsonSchema | undefined) ?? {},
    root,
  );
}

/** A value for the schema. As a model would, it copies a field that it was told of, right or wrong. */
export function fillSchema(
  schema: JsonSchema,
  facts: Map<string, unknown>,
  root = schema,
  within: string[] = [],
): unknown {
  const fill = (inner: JsonSchema): unknown => fillSchema(inner, facts, root, within);
  const { $ref } = schema;
  // A type may contain itself.
  if ($ref)
    return within.includes($ref) ? null : fillSchema(referredTo($ref, root), facts, root, [...within, $ref]);
  const given = [schema.const, schema.examples?.[0], schema.default, schema.enum?.[0]].find(
    (each) => each !== undefined,
  );
  if (given !== undefined) return given;
  const [choice] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
  if (choice) return fill(choice);

  const { properties = {}, required = [], items = {}, minItems = 0 } = schema;
  switch ([schema.type].flat()[0]) {
    case 'object':
      return Object.fromEntries(
        Object.entries(properties).flatMap(([name, property]) => {
          if (facts.has(name) && property.const === undefined) return [[name, facts.get(name)]];
          return required.includes(name) ? [[name, fill(property)]] : [];
        }),
      );
    case 'array':
      return Array.from({ length: minItems }, () => fill(items));
    case 'string':
      return FORMATS[schema.format ?? ''] ?? 'scripted';
    case 'number':
    case 'integer':
      return Math.min(
        Math.max(1, schema.minimum ?? 1, (schema.exclusiveMinimum ?? 0) + 1),
        schema.maximum ?? Infinity,
      );
    case 'boolean':
      return true;
    default:
      return null;
  }
}
