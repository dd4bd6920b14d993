import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { CloudEvent } from '../events/cloud-event.js';
import { refusal } from '../saga/refusal.js';

/** The event's data as its schema gives it. Data that does not fit is refused, with the place. */
export async function validate(schema: StandardSchemaV1, { type, data }: CloudEvent): Promise<unknown> {
  const result = await schema['~standard'].validate(data);
  if (!result.issues) return result.value;
  const issues = result.issues.map(({ message, path = [] }) => {
    const keys = path.map((part) => String(typeof part === 'object' ? part.key : part));
    return `${['data', ...keys].join('.')}: ${message}`;
  });
  throw refusal(`It does not fit the schema of ${type}. ${issues.join('; ')}`);
}
