import pg from 'pg';

/** What pg has, and its types leave out. */
interface Backend {
  processID: number;
  secretKey: number;
}
interface Canceller {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
}

const LONGEST_MS = 1000;

/**
 * Sends Postgres's cancel request for whatever `client` is running. It resolves once the server has hung up, since
 * a pooler passes the request on only while both connections are open. A failure is ignored.
 */
export function cancelStatement(client: pg.PoolClient, config: pg.ClientConfig): Promise<void> {
  const { processID, secretKey } = client as unknown as Backend;
  const { host, port, connection } = new pg.Client(config);
  const canceller = connection as unknown as Canceller;
  return new Promise((resolve) => {
    const timer = setTimeout(() => connection.stream.destroy(), LONGEST_MS);
    connection
      .on('error', () => {})
      .once('connect', () => canceller.cancel(processID, secretKey))
      .once('end', () => resolve(clearTimeout(timer)));
    if (host.startsWith('/')) canceller.connect(`${host}/.s.PGSQL.${port}`);
    else canceller.connect(port, host);
  });
}
