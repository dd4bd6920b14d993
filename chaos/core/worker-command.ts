export interface WorkerCommand {
  /** Run by the shell, with the address and namespace to use in `TEMPORAL_ADDRESS` and `TEMPORAL_NAMESPACE`. */
  command: string;
  /** The queue on which the worker takes the suite's workflow. */
  taskQueue: string;
  /** Relative to the suite's file. @default the suite's folder */
  cwd?: string;
  /** Further variables. `${TEMPORAL_ADDRESS}` stands for that one's value, as in the suite's `env`. */
  env?: Record<string, string>;
  /** How long it may take to poll, in milliseconds. @default 60000 */
  timeout?: number;
  /** How many copies may run at once. @default one for each core and at least 4, and more while the machine has room */
  processes?: number;
  /** For a worker that has Temporal's address in its code: the port that it dials. @default 7233 */
  temporalPort?: number;
}
