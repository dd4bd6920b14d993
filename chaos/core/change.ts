/** One row or key that a committed transaction changed, from the store's own record. It holds no text of the user's. */
export interface Change {
  /** A table, such as `orders.steps`, or a Redis key with its ids masked, such as `stock::id`. */
  table: string;
  /** A hash that is the same for every change to one row or key, within a trial. */
  row: string;
  /** An item that is added to a list or a stream is an `insert` of a row of its own. An update that leaves all values as they were is no change. */
  kind: 'insert' | 'update' | 'delete';
  /** For an update: by how much each number in the row moved, by its column or path. An array counts by its length. */
  amounts?: Record<string, number>;
}
