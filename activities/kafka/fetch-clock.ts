/**
 * How long Confluent's client has gone without fetching. It fetches only once no batch is under way. It goes from one
 * batch that it has read ahead to the next at once, while a fetch takes a turn of the event loop.
 */
export class FetchClock {
  private underWay = 0;
  private fetchedAt: number | undefined;

  batchBegan(): void {
    this.underWay++;
    this.fetchedAt ??= performance.now();
  }

  /** Returns the time since the last fetch. */
  batchEnded(): number {
    this.underWay--;
    setImmediate(() => {
      if (this.underWay === 0) this.fetchedAt = undefined;
    });
    return performance.now() - this.fetchedAt!;
  }
}
