// Nothing says who has written to a database that is a file. So it is read whenever an attempt or a request starts or
// ends, and what has changed is laid on the one that ran meanwhile.
import { groupBy } from '../../core/group-by.js';
import { sameOccurrence, type Point } from '../../core/plan.js';
import { poll } from '../../core/wait.js';
import type { RowChange } from '../../protocols/change-feed.js';
import { narrow, trialsIn } from './attribute.js';

/** How long an attempt waits for one beside it. Its own time-out is running, and the other may be waiting for it. */
const TURN_MS = 1000;

/** An attempt whose code is running, or a request that a web server is dealing with. */
export interface Writer {
  trial: string;
  at: Point;
  /** An attempt's calls that have yet to end. */
  openCalls?(): object[];
}

export interface FileFeed {
  /** The rows that differ from the last reading's, if they are `wanted`. */
  read(wanted: boolean): RowChange[];
}

export interface FileListener {
  changed(writer: Writer, rows: RowChange[]): void;
  /** Any of them may have made the change. */
  unsure(writers: Writer[], table: string): void;
  fail(error: unknown): void;
}

const isSameOperation = (one: Writer, other: Writer): boolean =>
  one.trial === other.trial && sameOccurrence(one.at, other.at);

export class FileWatch {
  readonly feeds: FileFeed[] = [];
  /** Each with the calls that it had open at the last reading. */
  private readonly writers = new Map<Writer, object[]>();
  /** Each activity with each table that it is known to change. */
  private readonly known = new Set<string>();
  /** Once a change could have been any of several attempts', attempts take turns. */
  private apart = false;

  constructor(private readonly listener: FileListener) {}

  /** Resolves when an attempt may run, to the function that says that it has ended. */
  async admit(attempt: Writer): Promise<() => void> {
    let end: (() => void) | undefined;
    const isFree = (): boolean => [...this.writers.keys()].every((other) => isSameOperation(other, attempt));
    if (this.apart) await poll(TURN_MS, () => isFree() && Boolean((end = this.add(attempt))));
    return end ?? this.add(attempt);
  }

  /** Gives the function that says that it has ended. */
  add(writer: Writer): () => void {
    this.read();
    this.writers.set(writer, []);
    return () => {
      if (this.writers.has(writer)) this.read();
      this.writers.delete(writer);
    };
  }

  /** Takes in the last changes of a trial's attempts that are still out. */
  forget(trial: string): void {
    const own = [...this.writers.keys()].filter((writer) => writer.trial === trial);
    if (own.length > 0) this.read();
    for (const writer of own) this.writers.delete(writer);
  }

  /** A failure ends the run, as no later change could be read either. */
  private read(): void {
    try {
      this.layChanges();
    } catch (cause) {
      this.listener.fail(new Error("The changes to a store's file could not be read", { cause }));
    }
  }

  private layChanges(): void {
    const all = [...this.writers.keys()];
    const changed = this.feeds.flatMap((feed) => feed.read(all.length > 0));
    // One that has waited for the same call all along has hardly written.
    const awake = narrow(
      all,
      (writer) => !this.writers.get(writer)!.some((call) => writer.openCalls!().includes(call)),
    );
    for (const [table, rows] of groupBy(changed, (row) => row.table)) {
      const named = trialsIn({ rows });
      const among = narrow(
        narrow(awake, ({ trial }) => named.has(trial)),
        ({ at }) => this.known.has(`${at.activity} ${table}`),
      );
      // An attempt and its own retry are meant to overlap, and are one operation.
      const last = among.at(-1)!;
      if (among.every((each) => isSameOperation(each, last))) {
        this.known.add(`${last.at.activity} ${table}`);
        this.listener.changed(last, rows);
      } else {
        this.apart = true;
        this.listener.unsure(among, table);
      }
    }
    for (const writer of all) this.writers.set(writer, writer.openCalls?.() ?? []);
  }
}
