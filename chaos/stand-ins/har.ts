// The part of the HAR 1.2 format that a stand-in needs.
import { z } from 'zod';
import type { HeaderMap, Reply, Request } from '../protocols/http/exchange.js';
import { endToEnd } from '../protocols/http/interceptor.js';

const pairs = z.array(z.object({ name: z.string(), value: z.string().default('') })).default([]);
const content = z.object({
  mimeType: z.string().optional(),
  text: z.string().optional(),
  encoding: z.string().optional(),
  params: pairs,
});

export const harSchema = z.object({
  log: z.object({
    entries: z.array(
      z.object({
        pageref: z.string().optional(),
        request: z.object({
          method: z.string(),
          url: z.string().refine((url) => URL.canParse(url), 'Expected a URL'),
          headers: pairs,
          postData: content.optional(),
        }),
        response: z.object({ status: z.int(), headers: pairs, content: content.optional() }),
      }),
    ),
  }),
});

export type Har = z.infer<typeof harSchema>;

export interface Recorded {
  /** The saga that made the call, if the recording tells them apart. */
  page?: string;
  origin: URL;
  request: Request;
  reply: Reply;
}

function messageOf(given: z.infer<typeof pairs>, body?: z.infer<typeof content>): Omit<Reply, 'status'> {
  const headers: HeaderMap = body?.mimeType ? { 'content-type': body.mimeType } : {};
  for (const { name, value } of given)
    // A recording holds its bodies decompressed.
    if (/^[\w-]+$/.test(name) && !/^content-encoding$/i.test(name))
      headers[name.toLowerCase()] = value.replace(/[^ -~]/g, ' ');
  const form = new URLSearchParams(body?.params.map(({ name, value }): [string, string] => [name, value]));
  return {
    headers: endToEnd(headers),
    body: Buffer.from(body?.text ?? form.toString(), body?.encoding === 'base64' ? 'base64' : 'utf8'),
  };
}

export function recordedIn({ log }: Har): Recorded[] {
  return log.entries.map(({ pageref, request, response }) => {
    const url = new URL(request.url);
    const head = { method: request.method.toUpperCase(), path: url.pathname + url.search };
    return {
      page: pageref,
      origin: url,
      request: { ...head, ...messageOf(request.headers, request.postData) },
      reply: { status: response.status, ...messageOf(response.headers, response.content) },
    };
  });
}
