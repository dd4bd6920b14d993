export interface JsonSchema {
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  default?: unknown;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  minItems?: number;
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
}

/** The value of every field in these documents, by its name. Later documents win. */
export function factsIn(documents: unknown[], facts = new Map<string, unknown>()): Map<string, unknown> {
  for (const document of documents) {
    if (typeof document !== 'object' || document === null) continue;
    factsIn(Object.values(document), facts);
    for (const [name, value] of Object.entries(document)) facts.set(name, value);
  }
  return facts;
}

/** A value for the schema. As a model would, it copies a field that it was told of, right or wrong. */
export function fillSchema(schema: JsonSchema, facts: Map<string, unknown>): unknown {
  const given = [schema.const, schema.examples?.[0], schema.default, schema.enum?.[0]].find(
    (each) => each !== undefined,
  );
  if (given !== undefined) return given;
  const [choice] = schema.anyOf ?? schema.oneOf ?? [];
  if (choice) return fillSchema(choice, facts);

  const { properties = {}, required = [], items = {}, minItems = 0 } = schema;
  switch ([schema.type].flat()[0]) {
    case 'object':
      return Object.fromEntries(
        Object.entries(properties).flatMap(([name, property]) => {
          if (facts.has(name) && property.const === undefined) return [[name, facts.get(name)]];
          return required.includes(name) ? [[name, fillSchema(property, facts)]] : [];
        }),
      );
    case 'array':
      return Array.from({ length: minItems }, () => fillSchema(items, facts));
    case 'string':
      return 'scripted';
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
