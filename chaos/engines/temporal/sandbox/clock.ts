// Lets the harness skip a workflow's clock ahead. Timers keep their real length, so a deadline never fires
// early merely because activities take real time, and timers fire in their true order.
import { defineSignal, setHandler, type WorkflowInterceptors } from '@temporalio/workflow';
import { SKIP_SIGNAL, TIMERS_QUERY, type Skip, type Timers } from '../../../core/trial-memo.js';
import { readMemo } from './read-memo.js';

// Each workflow evaluates this module anew, so this state is its own.
const RealDate = Date;
const timers = new Map<number, { due: number; fire: () => void }>();
let skipped = 0;
let skips = 0;
let sending = 0;
let fired = 0;

const now = (): number => RealDate.now() + skipped;

export function skippedMs(): number {
  return skipped;
}

export function timersFired(): number {
  return fired;
}

export function timersDueInMs(): number[] {
  return [...timers.values()].map(({ due }) => due - now());
}

export function pendingTimers(): Timers {
  const pending = [...timers]
    .map(([seq, { due }]) => ({ seq, at: due - skipped }))
    .sort((a, b) => a.at - b.at);
  return { pending, sending: sending > 0, version: `${[...timers.keys()].join()}/${skips}` };
}

function advance(ms: number): void {
  if (ms <= 0) return;
  skipped += ms;
  function SkippedDate(...args: unknown[]): Date {
    return Reflect.construct(RealDate, args.length > 0 ? args : [now()]) as Date;
  }
  const statics = { prototype: RealDate.prototype, now, parse: RealDate.parse, UTC: RealDate.UTC };
  globalThis.Date = Object.assign(SkippedDate, statics) as unknown as DateConstructor;
}

function skip({ to, fire, version }: Skip): void {
  if (version !== pendingTimers().version) return;
  skips++;
  advance(to - RealDate.now());
  for (const seq of fire) {
    const timer = timers.get(seq)!;
    timers.delete(seq);
    fired++;
    advance(timer.due - now());
    timer.fire();
  }
}

export function interceptors(): WorkflowInterceptors {
  return {
    inbound: [
      {
        execute(input, next) {
          advance(readMemo()?.skippedMs ?? 0);
          // A signal with no handler is put aside before any interceptor sees it.
          setHandler(defineSignal(SKIP_SIGNAL), () => {});
          return next(input);
        },
        handleQuery: (input, next) =>
          input.queryName === TIMERS_QUERY ? Promise.resolve(pendingTimers()) : next(input),
        handleSignal: (input, next) =>
          input.signalName === SKIP_SIGNAL ? Promise.resolve(skip(input.args[0] as Skip)) : next(input),
      },
    ],
    outbound: [
      {
        signalWorkflow(input, next) {
          const sent = next(input);
          const arrived = (): unknown => sending--;
          sending++;
          sent.then(arrived, arrived);
          return sent;
        },
        startTimer: (input, next) =>
          new Promise((fire, cancel) => {
            timers.set(input.seq, { due: now() + input.durationMs, fire });
            const forget = (): unknown => timers.delete(input.seq);
            const real = next(input);
            real.then(() => forget() && fired++, forget);
            real.then(fire, cancel);
          }),
      },
    ],
  };
}
