import { isUtf8 } from 'node:buffer';
import type { HeaderMap, Reply } from '../protocols/http/exchange.js';
import { forward } from './forward.js';
import type { Recorded } from './har.js';
import type { Cast } from './stand-ins.js';

export interface Masking {
  text(text: string): string;
  bytes(bytes: Buffer): Buffer;
  header(name: string, value: string): string;
}

/** Of a request's headers, a stand-in needs only these, and any other may be a credential. */
const KEPT = /^(content-type|accept|x-amz-target|soapaction)$/;

/** Passes a host's calls on to the real service, and keeps them. */
export class Recorder {
  readonly calls: (Recorded & { startedAt: Date; tookMs: number })[] = [];

  constructor(private readonly hostname: string) {}

  readonly cast: Cast = (page) => async (request, given) => {
    // A `Host` header must not lead the call elsewhere.
    const origin = Object.assign(new URL(given), { hostname: this.hostname });
    const startedAt = new Date();
    const reply = await forward(origin, request);
    this.calls.push({ page, origin, request, reply, startedAt, tookMs: Date.now() - startedAt.getTime() });
    return { reply, mocked: true };
  };

  /** In HAR 1.2, with a page for each saga. */
  har(mask: Masking, version: string): object {
    const pairs = (headers: HeaderMap, kept = /./): object[] =>
      Object.entries(headers).flatMap(([name, values = []]) =>
        kept.test(name) ? [values].flat().map((value) => ({ name, value: mask.header(name, value) })) : [],
      );
    const content = ({ headers, body }: Omit<Reply, 'status'>): object => ({
      mimeType: String(headers['content-type'] ?? ''),
      ...(isUtf8(body)
        ? { text: mask.text(body.toString()) }
        : { text: mask.bytes(body).toString('base64'), encoding: 'base64' }),
    });
    const common = { httpVersion: 'HTTP/1.1', cookies: [], headersSize: -1 };
    const entries = this.calls.map(({ page, origin, request, reply, startedAt, tookMs }) => ({
      ...{ pageref: page, startedDateTime: startedAt, time: tookMs },
      request: {
        ...{ method: request.method, url: origin.origin + mask.text(request.path), queryString: [] },
        ...{ ...common, headers: pairs(request.headers, KEPT), bodySize: request.body.length },
        postData: request.body.length > 0 ? content(request) : undefined,
      },
      response: {
        ...{ status: reply.status, statusText: '', redirectURL: '' },
        ...{ ...common, headers: pairs(reply.headers), bodySize: reply.body.length },
        content: { size: reply.body.length, ...content(reply) },
      },
      ...{ cache: {}, timings: { send: 0, wait: tookMs, receive: 0 } },
    }));
    const firsts = this.calls.filter(
      ({ page }, index) => page && this.calls.findIndex((each) => each.page === page) === index,
    );
    const pages = firsts.map(({ page, startedAt }) => ({
      ...{ id: page, title: page, startedDateTime: startedAt, pageTimings: {} },
    }));
    return { log: { version: '1.2', creator: { name: 'saga-chaos', version }, pages, entries } };
  }
}
