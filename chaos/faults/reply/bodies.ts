import { MARK } from '../../core/garbage.js';
import { eventsOf, isStream, type Reply, type RewrittenReply } from '../../protocols/http/exchange.js';
import type { ReplyFault } from './reply-fault.js';

type Changes = Partial<RewrittenReply> & Pick<RewrittenReply, 'symptom'>;

/** A fault that changes a good reply's bytes, or their pace. */
function onBody(name: string, description: string, change: (reply: Reply) => Changes | false): ReplyFault {
  return {
    name,
    description,
    unknownOutcome: true,
    async rewrite(exchange) {
      const reply = await exchange.forward();
      const changes = reply.status < 300 && reply.body.length > 1 && change(reply);
      return changes ? { ...reply, ...changes } : undefined;
    },
  };
}

const isJson = ({ headers }: Reply): boolean => /\bjson\b/.test(String(headers['content-type']));
const half = ({ body }: Reply): Buffer => body.subarray(0, body.length >> 1);

export const stalledBody: ReplyFault = {
  ...onBody(
    'stalled-body',
    "The reply's headers and half of its body arrive, and the rest never does.",
    (reply) => ({
      body: half(reply),
      stalls: true,
      symptom: 'half of the body came, and no more',
    }),
  ),
  stalls: true,
};

export const malformedJson = onBody(
  'malformed-json',
  "The reply's body is not valid JSON.",
  (reply) =>
    (isJson(reply) || isStream(reply)) && {
      body: Buffer.from(reply.body.toString().replace(/[{[]/, `$&${MARK}, `)),
      symptom: 'the JSON did not parse',
    },
);

export const truncatedJson = onBody(
  'truncated-json',
  "The reply's JSON ends halfway.",
  (reply) => isJson(reply) && { body: half(reply), symptom: 'the JSON ended halfway' },
);

export const cutStream = onBody('cut-stream', 'A streamed reply ends before its last event.', (reply) => {
  const events = eventsOf(reply);
  // Between two events, and with a proper end of the body: only the missing last event gives it away.
  return (
    isStream(reply) && {
      body: Buffer.from(events.slice(0, (events.length - 1) >> 1).join('')),
      symptom: 'the stream ended halfway',
    }
  );
});

export const slowStream: ReplyFault = {
  ...onBody(
    'slow-stream',
    'A streamed reply takes ten times as long as usual.',
    (reply) =>
      isStream(reply) && { spreadMs: 10 * (reply.tookMs ?? 0), symptom: 'the stream took ten times as long' },
  ),
  unknownOutcome: undefined,
  harmless: true,
};
