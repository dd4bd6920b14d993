import type { Call, WireConversation } from './protocol.js';

type End = (error: string | undefined, applied: boolean) => void;

/** With no `link` and no `commits`, a call that queues behind another is offered no fault. */
export function onLink(call: Call, link: number, wasIdle: boolean): Call & { link?: number } {
  return wasIdle ? { ...call, link } : { ...call, commits: undefined, queuedOn: link };
}

/** The calls on one connection that await their replies. They end together, once all are answered. */
export class OpenCalls {
  private readonly calls: { end: End; applied: boolean }[] = [];

  add(end: End): void {
    this.calls.push({ end, applied: false });
  }

  hear(conversation: WireConversation, bytes: Buffer): void {
    if (conversation.reply(bytes)) for (const call of this.calls) call.applied = true;
    if (conversation.idle) this.end();
  }

  end(error?: string): void {
    for (const { end, applied } of this.calls.splice(0)) end(error, applied);
  }
}
