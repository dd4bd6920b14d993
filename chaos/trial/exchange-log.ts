import type { ExchangeRecord } from '../core/exchange-record.js';
import type { Point } from '../core/plan.js';
import type { Recorder } from '../core/recorder.js';
import type { Passed } from '../protocols/http/interceptor.js';
import { identifyWrite, shortHash } from '../protocols/http/write-identity.js';
import { measure } from './measure-exchange.js';

const UNREAD = { model: false, request: '', spoilt: false, bytes: 0, tokens: 0, tainted: false };

/** Puts one call's exchange in the journal. */
export class ExchangeLog {
  private entry?: object;
  private arrival = { origin: '', clockMs: 0 };

  constructor(
    private readonly recorder: Recorder,
    private readonly at: Point,
    /** The trial's time, with the waits that were shortened put back. */
    private readonly clock: { clockMs: number },
    private readonly foundKey: (key: string) => void,
  ) {}

  arrived(origin: string): void {
    this.entry = undefined;
    this.arrival = { origin, clockMs: this.clock.clockMs };
  }

  /** Takes the entry's place now, as the order of the answers counts and a body may take any time to end. */
  answered(): object {
    if (this.entry) return this.entry;
    const index = this.recorder.entries.length;
    this.recorder.add({ type: 'exchange', at: this.at, ...this.arrival, ...UNREAD, fits: [] });
    return (this.entry = this.recorder.entries[index]!);
  }

  /** `reached`: the service was sent the request. */
  ended(
    passed: Passed,
    reached: boolean,
    more?: Pick<Partial<ExchangeRecord>, 'fits' | 'overdueMs' | 'standIn'>,
  ): void {
    const write = reached ? identifyWrite(passed.request, passed.reply) : undefined;
    if (write?.key) this.foundKey(write.key);
    Object.assign(this.answered(), measure(passed), more, {
      applied: write?.applied ?? false,
      write: write?.identity,
    } satisfies Partial<ExchangeRecord>);
  }

  /** An answer to a write could not be read, which must not look as if the service never saw it. */
  brokeOff(): void {
    if (this.entry && !('applied' in this.entry)) this.unheard();
  }

  /** For a write of which nothing was reported but its start. */
  unheard(key?: string | null): void {
    Object.assign(this.answered(), { write: { key: key ? shortHash(key) : undefined, unsure: true } });
  }
}
