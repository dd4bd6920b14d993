import type { coresdk, temporal } from '@temporalio/proto';
import { deferred, type Deferred } from '../../core/wait.js';
import { UPDATE_OUTLIVED } from './failures.js';

type Outcome = temporal.api.update.v1.IOutcome;

export interface Update {
  /** Resolves to `false` if its run closed before it saw the update. */
  seen: Deferred<boolean>;
  outcome: Deferred<Outcome>;
  accepted?: boolean;
  /** Set with `outcome`. */
  result?: Outcome;
}

/** A run's updates, by their ids. */
export class Updates extends Map<string, Update> {
  add(id: string): Update {
    const update: Update = { seen: deferred(), outcome: deferred() };
    this.set(id, update);
    return update;
  }

  respond({
    protocolInstanceId,
    accepted,
    rejected,
    completed,
  }: coresdk.workflow_commands.IUpdateResponse): void {
    const update = this.get(protocolInstanceId!)!;
    update.seen.resolve(true);
    if (accepted) return void (update.accepted = true);
    update.result = rejected ? { failure: rejected } : { success: { payloads: [completed!] } };
    update.outcome.resolve(update.result);
    // A rejected update leaves no trace, so its id can be used again.
    if (!update.accepted) this.delete(protocolInstanceId!);
  }

  runClosed(): void {
    for (const [id, update] of this) {
      update.seen.resolve(false);
      update.outcome.resolve((update.result ??= { failure: UPDATE_OUTLIVED }));
      if (!update.accepted) this.delete(id);
    }
  }
}
