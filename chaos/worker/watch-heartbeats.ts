import type { Context } from '@temporalio/activity';
import type { PayloadConverter } from '@temporalio/common';
import type { Harness } from './attempt.js';
import type { AttemptOrders } from './rpc.js';

/** A loop's later rounds are like these. */
const MOST_REPORTED = 3;

/** Reports an attempt's progress, and gives it that from which the harness has it resume. */
export function watchHeartbeats(
  context: Context,
  { ref, resumeFrom }: AttemptOrders,
  harness: Harness,
  converter: PayloadConverter,
): void {
  const { info, heartbeat: send } = context;
  if (info.isLocal) return;
  if (resumeFrom) {
    const { details } = resumeFrom;
    Object.assign(info, { heartbeatDetails: details && converter.fromPayload<unknown>(details) });
  }
  let reported = 0;
  function heartbeat(details?: unknown): void {
    send(details);
    if (details === undefined || reported++ >= MOST_REPORTED) return;
    try {
      const began =
        info.heartbeatDetails === undefined ? undefined : converter.toPayload(info.heartbeatDetails);
      void harness.heartbeat.asEvent(ref, converter.toPayload(details), began);
    } catch {
      // The SDK cancels an attempt whose details do not convert, and does not throw here.
    }
  }
  Object.assign(context, { heartbeat });
}
