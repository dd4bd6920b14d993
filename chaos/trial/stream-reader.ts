import { isGrpcCall, type SeenStream } from '../protocols/http/http2.js';
import type { ReplyRewriter } from './call-interceptor.js';
import type { ExchangeLog } from './exchange-log.js';

/**
 * Stands in for the interceptor on HTTP/2. Such a call shares its connection, so it is read at the caller's end,
 * and a reply that a fault has lost is unknown.
 */
export class StreamReader {
  rewriter?: ReplyRewriter;
  private refusal?: number;
  private done = false;

  constructor(
    private readonly call: { name: string; writes?: boolean; key?: string | null },
    private readonly log: ExchangeLog,
    /** A fault keeps the request from the service. */
    private readonly swallowed: boolean,
  ) {}

  /**
   * Gives the status that the caller is to get in place of the service's answer. Only a fault that needs no reply can
   * land, and only on gRPC: elsewhere a service may act on the headers alone.
   */
  async decide(): Promise<number | undefined> {
    if (!this.rewriter) return undefined;
    const forward = (): Promise<never> => Promise.reject(new Error('HTTP/2 is not rewritten'));
    const exchange = { method: 'POST', path: '/', headers: {}, body: Buffer.alloc(0), forward };
    const rewritten = await Promise.resolve(this.rewriter.rewrite(exchange)).catch(() => undefined);
    if (rewritten && isGrpcCall(this.call.name)) this.refusal = rewritten.status;
    else this.rewriter.unreachable();
    return this.refusal;
  }

  ended({ request, reply }: SeenStream): void {
    if (this.done) return;
    this.done = true;
    if (!this.refusal) return this.log.ended({ request, reply }, reply !== undefined || !this.swallowed);
    if (!reply) return this.rewriter!.unreachable();
    const symptom = `the caller got gRPC status ${String(reply.headers['grpc-status'])}`;
    this.rewriter!.fired(symptom);
    this.log.ended({ request, rewritten: { ...reply, status: this.refusal, symptom } }, false);
  }

  /** The stream is still open, or its worker has died. */
  close(): void {
    if (!this.done && this.call.writes && !this.refusal && !this.swallowed) this.log.unheard(this.call.key);
    this.done = true;
  }
}
