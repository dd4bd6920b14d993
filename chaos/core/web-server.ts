export interface WebServer {
  /** Run by the shell, with the port to listen on in `PORT`. */
  command: string;
  /** Ready once this answers with a status below 500. Without it and `port`, a free port is chosen. */
  url?: string;
  /** Ready once this port of 127.0.0.1 accepts connections. */
  port?: number;
  /** The environment variable in which the worker, and later servers, get its origin. */
  urlVariable?: string;
  /** Relative to the suite's file. @default the suite's folder */
  cwd?: string;
  /** Further variables. */
  env?: Record<string, string>;
  /** In milliseconds. @default 60000 */
  timeout?: number;
  /** Use one that already runs at `url` or `port`. @default false */
  reuseExistingServer?: boolean;
}
