import type { FaultKind } from '../fault-kind.js';
import { addedField } from './added-field.js';
import { partialBatch } from './partial-batch.js';
import { pendingReply } from './pending-reply.js';
import type { ServiceFault } from './service-fault.js';
import { staleRead } from './stale-read.js';

export const SERVICE_FAULTS = [addedField, pendingReply, partialBatch, staleRead];

function serviceKind(service: ServiceFault): FaultKind {
  const { name, description, universal, decisive } = service;
  return {
    ...{ name, description, service, decisive },
    target: 'call',
    rewrites: true,
    variants: ({ offers = [], beforeMessage }) =>
      offers.flatMap(({ kind, mode, sample, onRetry, mayAwaitMessage }) =>
        // Only the real service could send the message that tells of the failure.
        kind !== name || onRetry || (mayAwaitMessage && beforeMessage) ? [] : { mode, sample },
      ),
    optIn: () => !universal,
    inject: (context) => context.playService(),
  };
}

export const SERVICE_KINDS = SERVICE_FAULTS.map(serviceKind);
