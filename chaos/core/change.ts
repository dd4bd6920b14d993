/** One row or key that a committed transaction changed, from the store's own record. It holds no text of the user's. */
export interface Change {
  /** A table, with its schema, such as `public.orders`, or a Redis key with its ids masked, such as `stock::id`. */
  table: string;
  /** A hash that is the same for every change to one row or key, within a trial. */
  row: string;
  /** An item that is added to a list or a stream is an `insert` of a row of its own. An update that leaves all values as they were is no change. */
  kind: 'insert' | 'update' | 'delete';
  /**
   * By how much each number in the row moved, by its column or path. An array counts by its length. An insert has only
   * the numbers that the same activity then added again, as an upsert that is repeated does.
   */
  amounts?: Record<string, number>;
}
