// A fault in the past tense, for a finding's story.
import type { ProtocolName } from '../core/observation.js';
import { describePoint, TIME_OUT, WAITING, type Fault } from '../core/plan.js';
import { plural } from '../core/printable.js';
import { FAULT_KINDS } from './kinds.js';
import { FAILS } from './service/pending-reply.js';
import { LAST, timersBefore } from './timing/hold-message.js';

type Telling = (fault: Fault, name: string) => string;

const bySide =
  (request: string, reply: string): Telling =>
  ({ side }) =>
    side === 'reply' ? reply : request;

const when = ({ side, at, mode }: Fault, name: string): string =>
  mode === WAITING
    ? `as it waited after ${name}`
    : at.call
      ? 'at that moment'
      : side === 'before'
        ? `just as ${name} began`
        : `just after ${name} had done its work`;

function arrival(fault: Fault): string {
  if (fault.until) return `until ${describePoint(fault.until)} was under way`;
  if (fault.mode === LAST) return 'for as long as the saga could go on without it';
  const timers = timersBefore(fault);
  return timers > 0 ? `until ${plural(timers, 'timer')} had fired` : 'until the saga waited';
}

const slowPart = ({ side }: Fault, name: string): string =>
  side === 'after' ? `the result of ${name}` : name;

const DRIFTS: Record<string, string> = {
  type: 'gave the values in the reply other types',
  key: 'renamed the keys in the reply',
  word: 'turned the numbers in the reply into words',
};

/** Each follows "We". `name` is the activity's or the event's. */
const TELLINGS: Record<string, Telling> = {
  latency: ({ side, ms }) => `delayed the ${side}${ms ? ` by ${ms} ms` : ''}`,
  bandwidth: ({ side }) => `slowed the ${side} to a crawl`,
  slicer: ({ side }) => `split the ${side} into small pieces`,
  'reset-peer': bySide(
    'reset the connection before the request arrived',
    'let the request through, and reset the connection so that the reply was lost',
  ),
  timeout: bySide(
    'dropped the request, and left the connection hanging',
    'let the request through, dropped the reply, and left the connection hanging',
  ),
  'limit-data': bySide('cut the request short', 'let the request through, and cut the reply short'),
  'slow-close': () => 'delayed the closing of the connection',
  down: () => 'refused the connection',
  'late-effect': () => 'held that request back, and turned its retries away',
  'http-500': () => 'answered with a 500 error',
  'http-503': () => 'answered with a 503 error',
  'http-429': ({ mode }) =>
    `answered with a 429 error and a Retry-After ${mode === 'date' ? 'date' : 'in seconds'}`,
  'http-504': () => "let the request through, and answered with a gateway's 504 page of HTML",
  'stalled-body': () => "sent the reply's headers and half of its body, and then nothing more",
  'malformed-json': () => "broke the reply's JSON",
  'truncated-json': () => "cut the reply's JSON in half",
  drift: ({ mode }) => DRIFTS[mode ?? 'type']!,
  'drift-value': () => 'replaced the values in the reply with nonsense',
  'slow-stream': () => 'made the stream ten times slower',
  'cut-stream': () => 'ended the stream halfway',
  'invented-tool': () => 'had the model call a tool that does not exist',
  'cut-arguments': () => "cut the arguments of the model's tool call short, in the middle of a string",
  'repeated-tool-call': () => 'had the model make its last tool call again, under a new id',
  'endless-rejection': () => "turned the model's yes into a no",
  'dead-session': () => 'answered that the MCP session was not found',
  'late-commit': () => "held it up, to let a later saga's transaction commit and publish first",
  fail: ({ side, mode }, name) =>
    `made ${name} ${mode === TIME_OUT ? 'time out' : 'fail'} ${side === 'before' ? 'before its code ran' : 'after it had done its work'}`,
  refuse: (_, name) => `made ${name} fail for good, before its code ran`,
  'run-twice': (_, name) => `ran ${name} twice, as Temporal does when it never hears of the first run`,
  overlap: (_, name) => `held ${name} past its time-out, so that it ran side by side with its own retry`,
  'pool-exhaustion': (_, name) =>
    `slowed Postgres down, and gave ${name} more callers than its pool has connections`,
  'worker-kill': (fault, name) => `killed the worker ${when(fault, name)}`,
  'worker-cutoff': (fault, name) => `cut the worker off from Temporal ${when(fault, name)}`,
  deploy: ({ side, mode, at }, name) =>
    side === 'before'
      ? `deployed the new code just before ${at.attempt > 1 ? 'the retry of ' : ''}${name}, which the earlier code had scheduled`
      : `deployed the new code ${mode === WAITING ? 'as the saga waited after' : 'just after the earlier code had run'} ${name}`,
  cancel: (fault, name) => `cancelled the workflow ${when(fault, name)}`,
  terminate: (fault, name) => `terminated the workflow ${when(fault, name)}`,
  reset: (fault, name) =>
    `reset the workflow to its ${fault.side === 'after' ? 'start' : 'latest task'} ${when(fault, name)}, which began a new run`,
  'execution-timeout': (fault, name) => `let the workflow's execution time-out run out ${when(fault, name)}`,
  'event-drop': ({ side }, name) =>
    side === 'reply'
      ? `delivered the event ${name}, and dropped the consumer's answer`
      : `dropped the delivery of the event ${name}`,
  'event-duplicate': ({ mode }, name) =>
    `delivered the event ${name} twice, ${mode === 'late' ? 'the second time after all other events' : 'both copies at once'}`,
  'event-delay': (_, name) => `held up the delivery of the event ${name}`,
  'event-reorder': (_, name) => `made the delivery of the event ${name} fail for a while`,
  'event-corrupt': (_, name) => `corrupted the data of the event ${name} on every delivery`,
  'broker-down': (_, name) => `closed the relay's connections as it was publishing the event ${name}`,
  'broker-cutoff': (_, name) => `let the relay publish the event ${name}, and dropped the acknowledgement`,
  'relay-kill': (_, name) => `killed the relay just after it had published the event ${name}`,
  'relay-pause': (_, name) => `froze the relay as it was publishing the event ${name}`,
  'consumer-kill': ({ side }, name) =>
    `killed the consumer just ${side} its first commit for the event ${name}`,
  'heartbeat-kill': ({ mode, at }, name) =>
    `killed the worker at heartbeat ${at.nth ?? 1} of ${name}, ${mode === 'recorded' ? 'which had reached Temporal' : 'before it had passed that one on to Temporal'}`,
  'slow-attempt': (fault, name) => `held ${slowPart(fault, name)} back, so that all else could go first`,
  'timer-first': (fault, name) =>
    `held ${slowPart(fault, name)} back until ${fault.mode ? "the workflow's timers" : 'a timer'} had fired`,
  'message-delay': (fault, name) => `held the ${fault.at.event ?? 'message'} ${name} back ${arrival(fault)}`,
  'message-duplicate': (fault, name) =>
    `sent the ${fault.at.event ?? 'message'} ${name} twice${fault.mode === 'at-once' ? '' : `, and held the copy back ${arrival(fault)}`}`,
  'start-duplicate': ({ mode }) =>
    `sent the workflow's start again ${mode === 'open' ? 'while it was open' : 'after it had closed'}`,
  'second-saga': ({ mode = 'default', until }, name) =>
    `held ${name} back, and ran a second saga with the input "${mode}" on the same data${until ? `, up to its ${describePoint(until)}` : ''}`,
  'added-field': () => 'added a field to the reply',
  'pending-reply': ({ mode }) =>
    mode === FAILS
      ? 'kept the request from the service and answered "pending". Its final status was a failure'
      : 'let the request through, and answered "pending"',
  'partial-batch': ({ mode = 'last' }) =>
    `kept the ${mode} entry from the service, and reported it as failed in the reply`,
  'stale-read': () => 'answered as the service would have before the last write',
  'message-swap': (_, name) =>
    `told its sender that the signal ${name} had arrived, and let the next message overtake it`,
  'world-change': ({ mode = '', at }, name) =>
    `made the change "${mode}" ${at.event ? `during ${describePoint(at).replace(/^timer$/, 'the timer')}` : `before ${name} ran`}`,
};

function callMade(name: string, call: string, protocol?: ProtocolName): string {
  if (protocol === 'postgres') return `${name} sent "${call}" to Postgres.`;
  if (protocol === 'mysql') return `${name} sent "${call}" to MySQL.`;
  if (protocol === 'redis') return `${name} sent "${call}" to Redis.`;
  return protocol === 'tcp' ? `${name} used its connection to ${call}.` : `${name} sent ${call}.`;
}

/** `times` is how often it hit. A kind with no telling of its own is told by its description. */
export function narrate(fault: Fault, times: number, protocol?: ProtocolName): string {
  const { kind, at } = fault;
  const name = at.activity + (at.occurrence > 1 ? ` (number ${at.occurrence})` : '');
  const deed = TELLINGS[kind]?.(fault, name);
  const repeats =
    times > 1 && !['late-effect', 'execution-timeout', 'event-corrupt', 'event-reorder'].includes(kind);
  return [
    at.call && kind !== 'heartbeat-kill' && callMade(name, at.call, protocol),
    deed
      ? `We ${deed}.`
      : `We injected ${kind} at ${name}. ${FAULT_KINDS.find((each) => each.name === kind)?.description ?? ''}`,
    repeats && `We did that ${times} times in all.`,
  ]
    .filter(Boolean)
    .join(' ');
}
