// What one operation did and what its faults left of it, as digests that are equal where that is.
import { hash } from 'node:crypto';
import { faultId, type Fault } from '../core/plan.js';
import { faultAt } from '../faults/fault-at.js';
import { kindOf } from '../faults/kinds.js';
import { callsOf, lastAttempt, type Attempt, type Operation } from '../operations/operation.js';

export const digest = (...parts: unknown[]): string =>
  hash('sha1', JSON.stringify(parts), 'base64').slice(0, 16);
export const sorted = (all: unknown[]): string[] => all.map((each) => JSON.stringify(each)).sort();
export const distinct = (all: unknown[]): string[] => [...new Set(sorted(all))];

/** A fault, whichever scheduling of its activity it lands on. */
export const faultForm = (fault: Fault): string => faultId({ ...fault, at: { ...fault.at, occurrence: 1 } });

/** All that it does shows in the attempts and calls of the operation that it hits. */
export function isLocal(fault: Fault): boolean {
  const { target, decisive, repeats, reorders, exclusive, service } = kindOf(fault);
  // What the others do depends on the calls of other operations, or changes their replies.
  if (service && !service.universal) return false;
  return ['call', 'attempt', 'worker'].includes(target) && !(decisive ?? repeats ?? reorders ?? exclusive);
}

function writesOf({ calls, commits }: Attempt): string[] {
  return [
    ...calls.flatMap(({ at, exchange, ended }) => {
      const state = exchange?.write?.unsure ? 'unsure' : (exchange?.applied ?? ended?.applied);
      return state ? `${at.call} ${state}` : [];
    }),
    ...commits.flatMap(({ changes }) => changes.map(({ table, kind }) => `${kind} ${table}`)),
  ].sort();
}

/** Of an attempt that was retried, only this is left. */
function landed(attempt: Attempt): unknown {
  const { ran, ended } = attempt;
  return [ran?.result, ran?.runs, ran?.changedLocally, ended?.result, writesOf(attempt)];
}

function answers({ calls }: Attempt): unknown {
  return sorted(
    calls.map(({ at, sent, exchange, ended }) => [
      [at.call, sent.protocol, sent.service, sent.writes, sent.commits, sent.pooled],
      [sent.idempotency && (sent.idempotency.hasRunId ?? 'key'), Boolean(exchange?.write?.key)],
      [exchange?.status, Boolean(exchange?.write?.id), exchange?.garbage, ended?.error !== undefined],
    ]),
  );
}

export const things = ({ effects }: Operation): string[] =>
  distinct(effects.map(({ thing, doubt }) => [thing, doubt]));

const faultsOf = ({ attempts }: Operation): Fault[] => attempts.flatMap(({ faults }) => faults);

/** It does more than fail a call or an attempt, so no other fault is of its class. */
const isUnique = (fault: Fault): boolean =>
  !isLocal(fault) ||
  kindOf(fault).target === 'worker' ||
  fault.kind === 'overlap' ||
  'service' in kindOf(fault);

export function formOf(operation: Operation, role: string): string {
  const { activity, attempts, workflowSaw } = operation;
  const { local, maximumAttempts } = attempts[0]!.started ?? {};
  return digest(
    [activity, role, local, maximumAttempts, workflowSaw],
    [attempts.map(landed), answers(lastAttempt(operation)), things(operation)],
    distinct(faultsOf(operation).filter(isUnique).map(faultForm)),
  );
}

/** What its last attempt asked and was told, whatever came before that. */
export const lastFormOf = (operation: Operation): string =>
  digest(operation.activity, answers(lastAttempt(operation)));

/** It returned with no further call that an outage would have hit. */
export function hadOneChance(operation: Operation): boolean {
  const calls = callsOf([operation]);
  const chances = (fault: Fault): number =>
    calls.filter(({ at }) => faultAt([{ ...fault, outage: true }], at, undefined, Infinity) === 0).length;
  return (
    operation.workflowSaw === 'value' &&
    faultsOf(operation).every(
      (fault) => fault.at.attempt === operation.attempts.length && chances(fault) === 1,
    )
  );
}

/** `isDelicate`: a fault may have changed its result, or the order of events, in a way of its own. */
export function statesOf(
  operation: Operation,
  form: string,
  isDelicate: boolean,
  metOnce: boolean,
): { retried: string; left: string } {
  const faults = faultsOf(operation).map((fault) => (metOnce ? { ...fault, outage: undefined } : fault));
  // What a fault on the workflow does shows in the sequel.
  const own = faults.filter(
    (fault) => isDelicate || (isUnique(fault) && kindOf(fault).target !== 'workflow'),
  );
  // Only a brief fault has to leave the outcome as it was.
  const isBrief = faults.every((fault) => !(fault.outage ?? kindOf(fault).decisive));
  const writes = distinct(operation.attempts.flatMap(writesOf));
  return {
    retried: digest(form, distinct(own.map(faultForm))),
    left: digest(operation.workflowSaw, things(operation), writes, isBrief, distinct(own.map(faultForm))),
  };
}
