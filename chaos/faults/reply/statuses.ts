import { MARK } from '../../core/garbage.js';
import { jsonReply, type ReplyFault } from './reply-fault.js';

const COOL_DOWN_MS = 2000;
const PAGE_LENGTH = 14_000;

export const http429: ReplyFault = {
  name: 'http-429',
  description: 'The caller gets a 429 error, with a Retry-After header that asks it to wait.',
  modes: ['seconds', 'date'],
  everywhere: 'once',
  rewrite(_, mode) {
    // A date has no milliseconds, so it is rounded up.
    const date = new Date(Date.now() + COOL_DOWN_MS + 999).toUTCString();
    const headers = { 'retry-after': mode === 'date' ? date : String(COOL_DOWN_MS / 1000) };
    return { ...jsonReply(429, 'Too many requests', headers), coolDownMs: COOL_DOWN_MS };
  },
};

export const http500: ReplyFault = {
  name: 'http-500',
  description: 'The caller gets a 500 error, and the service never sees the request.',
  everywhere: 'once',
  rewrite: () => jsonReply(500, 'Internal server error'),
};

export const http503: ReplyFault = {
  name: 'http-503',
  description: 'The caller gets a 503 error, and the service never sees the request.',
  everywhere: 'outage',
  rewrite: () => jsonReply(503, 'Service unavailable'),
};

/** As from a gateway that has given up on a service, which then does the work all the same. */
export const http504: ReplyFault = {
  name: 'http-504',
  description: "The service does the work, but the caller gets a gateway's 504 error with a large HTML page.",
  unknownOutcome: true,
  async rewrite(exchange) {
    await exchange.forward();
    // The mark is all through it, so that any part of the page is known.
    const page = '<html><h1>504 Gateway Time-out</h1>'.padEnd(PAGE_LENGTH - 7, `<p>${MARK}</p>`) + '</html>';
    const headers = { 'content-type': 'text/html' };
    return {
      status: 504,
      headers,
      body: Buffer.from(page),
      symptom: 'the caller got 504, with 14,000 characters of HTML',
    };
  },
};
