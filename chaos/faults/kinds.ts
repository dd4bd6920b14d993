import { UsageError } from '../core/errors.js';
import { wordsAt, type Switches } from '../core/fault-settings.js';
import { nearest } from '../core/nearest.js';
import type { Plan } from '../core/plan.js';
import type { Suite } from '../suite/suite.js';
import { fail } from './attempt/fail.js';
import { overlap } from './attempt/overlap.js';
import { refuse } from './attempt/refuse.js';
import { runTwice } from './attempt/run-twice.js';
import { lateCommit } from './database/late-commit.js';
import { poolExhaustion } from './database/pool-exhaustion.js';
import { brokerCutoff } from './event/broker-cutoff.js';
import { brokerDown } from './event/broker-down.js';
import { consumerKill } from './event/consumer-kill.js';
import { eventCorrupt } from './event/event-corrupt.js';
import { eventDelay } from './event/event-delay.js';
import { eventDrop } from './event/event-drop.js';
import { eventDuplicate } from './event/event-duplicate.js';
import { eventReorder } from './event/event-reorder.js';
import { relayKill } from './event/relay-kill.js';
import { relayPause } from './event/relay-pause.js';
import { HANG_TIMEOUT_MS, type FaultKind, type Place } from './fault-kind.js';
import { bandwidth } from './network/bandwidth.js';
import { down } from './network/down.js';
import { lateEffect } from './network/late-effect.js';
import { latency } from './network/latency.js';
import { limitData } from './network/limit-data.js';
import { resetPeer } from './network/reset-peer.js';
import { slicer } from './network/slicer.js';
import { slowClose } from './network/slow-close.js';
import { timeout } from './network/timeout.js';
import { REPLY_FAULTS } from './reply/reply-faults.js';
import { replyKind } from './reply/reply-kind.js';
import { SERVICE_KINDS } from './service/service-kinds.js';
import { messageDelay } from './timing/message-delay.js';
import { messageDuplicate } from './timing/message-duplicate.js';
import { messageSwap } from './timing/message-swap.js';
import { secondSaga } from './timing/second-saga.js';
import { slowAttempt } from './timing/slow-attempt.js';
import { startDuplicate } from './timing/start-duplicate.js';
import { timerFirst } from './timing/timer-first.js';
import { deploy } from './worker/deploy.js';
import { worldChange } from './timing/world-change.js';
import { heartbeatKill } from './worker/heartbeat-kill.js';
import { workerCutoff } from './worker/worker-cutoff.js';
import { workerKill } from './worker/worker-kill.js';
import { cancel } from './workflow/cancel.js';
import { executionTimeout } from './workflow/execution-timeout.js';
import { reset } from './workflow/reset.js';
import { terminate } from './workflow/terminate.js';

/** The more everyday ones first: a finding's example is chosen in this order. */
export const FAULT_KINDS: FaultKind[] = [
  latency,
  bandwidth,
  slicer,
  resetPeer,
  timeout,
  limitData,
  slowClose,
  down,
  ...REPLY_FAULTS.map(replyKind),
  fail,
  refuse,
  runTwice,
  overlap,
  lateEffect,
  poolExhaustion,
  workerKill,
  workerCutoff,
  cancel,
  terminate,
  reset,
  executionTimeout,
  eventDrop,
  eventDuplicate,
  eventDelay,
  eventReorder,
  eventCorrupt,
  brokerDown,
  brokerCutoff,
  relayKill,
  relayPause,
  consumerKill,
  lateCommit,
  heartbeatKill,
  slowAttempt,
  messageDelay,
  timerFirst,
  messageDuplicate,
  startDuplicate,
  secondSaga,
  deploy,
  ...SERVICE_KINDS,
  messageSwap,
  worldChange,
];

/** Only some services commit these, so a suite can say where they apply. */
export const PLACED_KINDS = [...SERVICE_KINDS, messageSwap].map(({ name }) => name);

export function kindOf({ kind: name }: { kind: string }): FaultKind {
  const kind = FAULT_KINDS.find((each) => each.name === name);
  if (kind) return kind;
  const names = FAULT_KINDS.map((each) => each.name);
  throw new UsageError(`There is no fault kind "${name}".${nearest(name, names)}`);
}

/** A fault on the worker cannot be confined to one of its trials, so such a trial gets a worker to itself. */
export function hitsWorker({ faults }: Plan): boolean {
  return faults.some((fault) => ['worker', 'heartbeat'].includes(kindOf(fault).target));
}

/** One of its calls gets no answer, so the trial mostly waits for a deadline. */
export function hangs({ faults }: Plan): boolean {
  return faults.some((fault) => (kindOf(fault).timeoutMs ?? 0) >= HANG_TIMEOUT_MS);
}

export function isExclusive({ faults }: Plan): boolean {
  return faults.some((fault) => kindOf(fault).exclusive);
}

export function isOn(kind: FaultKind, place: Place, switches: Switches): boolean {
  return wordsAt(switches[kind.name] ?? !kind.optIn?.(place), place.at) !== undefined;
}

/** The kinds that a suite turns on or off. One is off if nothing would show what came of it. */
export function faultSwitches(suite: Suite): Switches {
  const blind = FAULT_KINDS.filter(({ needs }) => needs && !suite[needs]);
  return { ...suite.faults, ...Object.fromEntries(blind.map(({ name }) => [name, false])) };
}
