/**
 * `timer`: a workflow's. `wait`: a back-off, or the time-out of work that will give no answer.
 * `limit`: any other time-out. The clock passes those, but never skips ahead for their sake.
 */
export type AlarmKind = 'timer' | 'wait' | 'limit';

export interface Alarm {
  kind: AlarmKind;
  at: number;
  fire(): void;
  /** On the machine's own clock. It is not skipped to before this. */
  notBefore?: number;
  /** While this is true, skipped time does not count towards it. */
  paused?(): boolean | undefined;
}

/** Node fires a longer timer at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** One trial's time. It runs with the machine's, as activities take real time, and skips ahead when asked to. */
export class VirtualClock {
  skippedMs = 0;
  timersPassed = 0;
  /** The earliest first. */
  private readonly alarms: Alarm[] = [];
  private stopped = false;
  private armed?: { at: number; timeout: NodeJS.Timeout };

  constructor(private readonly onFired: () => void) {}

  get now(): number {
    return Date.now() + this.skippedMs;
  }

  set(alarm: Alarm): Alarm {
    if (this.stopped || !Number.isFinite(alarm.at)) return alarm;
    this.alarms.splice(this.alarms.findLastIndex(({ at }) => at <= alarm.at) + 1, 0, alarm);
    this.arm();
    return alarm;
  }

  clear(alarm?: Alarm): void {
    const index = alarm ? this.alarms.indexOf(alarm) : -1;
    if (index >= 0) this.alarms.splice(index, 1);
  }

  first(kind: AlarmKind): Alarm | undefined {
    return this.alarms.find((alarm) => alarm.kind === kind);
  }

  /** Goes to the earliest alarm of any kind. */
  skip(): void {
    const paused = this.alarms.filter((alarm) => alarm.paused?.());
    const ms = Math.max(0, Math.ceil(this.alarms.find((alarm) => !paused.includes(alarm))!.at - this.now));
    this.skippedMs += ms;
    for (const alarm of paused) {
      this.clear(alarm);
      alarm.at += ms;
      this.set(alarm);
    }
    this.fireDue();
  }

  /** How far the clock can go before any alarm fires. */
  get freeMs(): number {
    return Math.min((this.alarms[0]?.at ?? Infinity) - this.now, LONGEST_MS);
  }

  advance(ms: number): void {
    this.skippedMs += Math.round(ms);
    this.fireDue();
  }

  stop(): void {
    this.stopped = true;
    this.alarms.length = 0;
    clearTimeout(this.armed?.timeout);
  }

  private fireDue(): void {
    clearTimeout(this.armed?.timeout);
    this.armed = undefined;
    for (const { now } = this; (this.alarms[0]?.at ?? Infinity) <= now;) {
      const alarm = this.alarms.shift()!;
      if (alarm.kind === 'timer') this.timersPassed++;
      alarm.fire();
    }
    this.arm();
    this.onFired();
  }

  private arm(): void {
    const at = this.alarms[0]?.at ?? Infinity;
    if (at >= (this.armed?.at ?? Infinity)) return;
    clearTimeout(this.armed?.timeout);
    const ms = Math.max(0, Math.min(at - this.now, LONGEST_MS));
    this.armed = { at, timeout: setTimeout(() => this.fireDue(), ms) };
  }
}
