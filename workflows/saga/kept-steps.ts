import { isSameCall } from './call-identity.js';
import type { CallIdentity } from './call-identity.js';
import { isPartOf } from './names.js';
import type { Refusal, SagaRecord } from './record.js';

/** The steps that a saga went forward with. A record with no list of them keeps every step. */
export class KeptSteps {
  /** A replay may give the workflow another namespace or id, and so the saga another id than its record has. */
  readonly sagaId?: string;
  private readonly steps?: Map<string, CallIdentity | null | undefined>;

  constructor({ id, kept, keptAs }: SagaRecord) {
    this.sagaId = id;
    if (kept) this.steps = new Map(kept.map((name, index) => [name, keptAs?.[index]]));
  }

  get names(): string[] {
    return [...(this.steps?.keys() ?? [])];
  }

  /** Whether the step is kept, or one of its items or of its child's steps is. */
  restOn(step: string): boolean {
    return !this.steps || this.names.some((name) => isPartOf(name, step));
  }

  /** Why a step may not be taken, if it may not. */
  refusal(step: string, call: CallIdentity): Refusal | undefined {
    if (this.steps?.has(step) === false) return { step, reason: 'excluded' };
    const kept = this.steps?.get(step);
    if (kept && !isSameCall(kept, call)) return { step, reason: 'name-taken' };
  }
}
