import { entriesOf, type Journal } from '../../core/journal.js';

/** A saga whose changes vary by themselves would otherwise have every clean trial run twice. */
const MOST_CHECKS = 2;

/** How many rows of each table changed in each way, and how far the numbers in each column moved. */
function totalsOf(journal: Journal): Map<string, number> {
  const totals = new Map<string, number>();
  const add = (key: string, amount: number): unknown => totals.set(key, (totals.get(key) ?? 0) + amount);
  for (const { table, kind, amounts = {} } of entriesOf(journal, 'changes').flatMap(
    ({ changes }) => changes,
  )) {
    add(`${kind} ${table}`, 1);
    for (const [column, amount] of Object.entries(amounts)) add(`${table}.${column}`, amount);
  }
  return totals;
}

/** Finds out whether a worker keeps a store's data in memory. Putting the store back is then not enough. */
export class WorkerMemory {
  keepsData = false;
  private checks = 0;
  /** By input. */
  private readonly firsts = new Map<string, Map<string, number>>();

  /** Runs a trial, on a new worker process if that is needed. */
  async run<T extends { journal: Journal }>(trial: (restart: boolean) => Promise<T>): Promise<T> {
    const used = await trial(this.keepsData);
    const { input, faults } = used.journal.plan;
    if (this.keepsData || faults.length > 0 || this.checks === MOST_CHECKS) return used;
    const totals = totalsOf(used.journal);
    const first = this.firsts.get(input) ?? totals;
    this.firsts.set(input, first);
    const differing = [...first.keys(), ...totals.keys()].filter((key) => first.get(key) !== totals.get(key));
    if (differing.length === 0) return used;

    this.checks++;
    const fresh = await trial(true);
    const freshTotals = totalsOf(fresh.journal);
    this.keepsData ||= differing.some((key) => freshTotals.get(key) === first.get(key));
    return fresh;
  }
}
