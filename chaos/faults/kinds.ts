import { UsageError } from '../errors.js';
import { HTTP_FAULTS } from '../intercept/http-faults.js';
import type { Plan } from '../plan.js';
import { bandwidth } from './bandwidth.js';
import { brokerCutoff } from './broker-cutoff.js';
import { brokerDown } from './broker-down.js';
import { cancel } from './cancel.js';
import { consumerKill } from './consumer-kill.js';
import { down } from './down.js';
import { eventCorrupt } from './event-corrupt.js';
import { eventDelay } from './event-delay.js';
import { eventDrop } from './event-drop.js';
import { eventDuplicate } from './event-duplicate.js';
import { eventReorder } from './event-reorder.js';
import { executionTimeout } from './execution-timeout.js';
import { fail } from './fail.js';
import { intercepted } from './intercepted.js';
import { lateCommit } from './late-commit.js';
import { lateEffect } from './late-effect.js';
import { latency } from './latency.js';
import { limitData } from './limit-data.js';
import { overlap } from './overlap.js';
import { poolExhaustion } from './pool-exhaustion.js';
import { refuse } from './refuse.js';
import { relayKill } from './relay-kill.js';
import { relayPause } from './relay-pause.js';
import { reset } from './reset.js';
import { resetPeer } from './reset-peer.js';
import { runTwice } from './run-twice.js';
import { slicer } from './slicer.js';
import { slowClose } from './slow-close.js';
import { terminate } from './terminate.js';
import { timeout } from './timeout.js';
import { workerCutoff } from './worker-cutoff.js';
import { workerKill } from './worker-kill.js';
import type { FaultKind } from './fault-kind.js';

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
  ...HTTP_FAULTS.map(intercepted),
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
];

export function kindOf({ kind: name }: { kind: string }): FaultKind {
  const kind = FAULT_KINDS.find((each) => each.name === name);
  if (!kind) throw new UsageError(`There is no fault kind "${name}"`);
  return kind;
}

export function isExclusive({ faults }: Plan): boolean {
  return faults.some((fault) => kindOf(fault).exclusive);
}
