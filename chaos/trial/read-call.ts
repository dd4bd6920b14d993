import type { StandInCall } from '../stand-ins/stand-ins.js';
import { ExchangeLog } from './exchange-log.js';
import type { LiveCall } from './live-call.js';
import type { LiveServices } from './live-services.js';
import type { Recorder } from '../core/recorder.js';
import { watchRequest } from './stores/live-files.js';
import type { TrialContext } from './trial-context.js';
import { isFindable, originOf } from './upstream.js';
import type { Watch } from './watched-calls.js';

type Trial = Parameters<typeof watchRequest>[0] & {
  options: TrialContext;
  recorder: Recorder;
  schedule: { clockMs: number };
  services: LiveServices;
};

/** Puts the interceptor in front of a call, if the judge or a fault of a service needs to see it. */
export async function readCall(
  trial: Trial,
  call: LiveCall,
  { read, swallowed }: Watch,
  standIn: StandInCall | undefined,
  foundKey: (key: string) => void,
): Promise<void> {
  const { suite, fail } = trial.options;
  const { intercept, budget = {} } = suite.definition;
  const { protocol, opaque, target, secure, relay } = call.info;
  const isPlain = protocol === 'http' && (read || !opaque);
  const services = isPlain ? trial.services.watch(call.at, originOf(target!, secure)) : undefined;
  if (!read && !(services && (relay ?? (await isFindable(target!))))) return;
  // Trials are compared by their journals, so a call that only some of them read must not show there.
  const log = read ? new ExchangeLog(trial.recorder, call.at, trial.schedule, foundKey) : undefined;
  const limits = intercept ? budget : undefined;
  await call.intercept(
    { limits, fail, log, standIn, services, serving: watchRequest(trial, call) },
    swallowed,
  );
}
