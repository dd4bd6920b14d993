import type { HttpFault } from './exchange.js';
import { cutStream, malformedJson, slowStream, stalledBody, truncatedJson } from './faults/bodies.js';
import { deadSession } from './faults/dead-session.js';
import { drift, driftValue } from './faults/drift.js';
import { cutArguments, endlessRejection, inventedTool, repeatedToolCall } from './faults/model.js';
import { http429, http500, http503, http504 } from './faults/statuses.js';

export const HTTP_FAULTS: HttpFault[] = [
  http500,
  http503,
  http429,
  http504,
  stalledBody,
  malformedJson,
  truncatedJson,
  drift,
  driftValue,
  slowStream,
  cutStream,
  inventedTool,
  cutArguments,
  repeatedToolCall,
  endlessRejection,
  deadSession,
];

/** Each fault in each of its modes, by a name such as `drift.key`. */
export const HTTP_FORMS = new Map(
  HTTP_FAULTS.flatMap((fault) =>
    (fault.modes ?? [undefined]).map((mode) => [formName(fault.name, mode), { fault, mode }] as const),
  ),
);

export function formName(kind: string, mode?: string): string {
  return mode ? `${kind}.${mode}` : kind;
}
