import { cutArguments } from '../model/cut-arguments.js';
import { endlessRejection } from '../model/endless-rejection.js';
import { inventedTool } from '../model/invented-tool.js';
import { repeatedToolCall } from '../model/repeated-tool-call.js';
import { cutStream, malformedJson, slowStream, stalledBody, truncatedJson } from './bodies.js';
import { deadSession } from './dead-session.js';
import { drift, driftValue } from './drift.js';
import { formName, type ReplyFault } from './reply-fault.js';
import { http429, http500, http503, http504 } from './statuses.js';

export const REPLY_FAULTS: ReplyFault[] = [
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
export const REPLY_FORMS = new Map(
  REPLY_FAULTS.flatMap((fault) =>
    (fault.modes ?? [undefined]).map((mode) => [formName(fault.name, mode), { fault, mode }] as const),
  ),
);
