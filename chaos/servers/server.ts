import { join } from 'node:path';
import getPort from 'get-port';
import { START_MS, type Host } from '../core/host.js';
import { poll, succeeds } from '../core/wait.js';
import { fromLog, logTail } from './log-tail.js';
import { ServerProcess, type ServerCommand } from './server-process.js';

export type { ServerCommand };

/** Is given a function that kills the server with SIGKILL, and resolves when it is back on the same port and data. */
export type OnUp = (crash: () => Promise<void>) => void;

export interface ServerSpec {
  name: string;
  /** @default a free one */
  port?: number;
  startMs?: number;
  launch(port: number): ServerCommand | Promise<ServerCommand>;
  /** Rejects until this very server answers; another run's may have taken the port. */
  probe(port: number): Promise<unknown>;
  /** What it logs if its port is taken, where it does not then exit. */
  portTaken?(port: number): string;
  onUp?: OnUp;
}

const STARTS = 3;

/** Starts a server on a free loopback port, and returns the port. */
export async function startServer(host: Host, spec: ServerSpec): Promise<number> {
  const log = join(host.logFolder, `${spec.name.toLowerCase()}.log`);
  // A port can be taken between being found free and being bound, hence the further starts.
  for (let start = 0; start < (spec.port ? 1 : STARTS); start++) {
    const port = spec.port ?? (await getPort({ host: '127.0.0.1' }));
    let state = 'starting' as 'starting' | 'up' | 'over';
    const server = new ServerProcess(host, await spec.launch(port), log, () => {
      if (state === 'up') host.fail(new Error(`${spec.name} died during the run. ${fromLog(log)}`));
      state = 'over';
    });
    const stop = (): Promise<void> => {
      state = 'over';
      return server.stop();
    };
    host.onClose(stop);

    const lostPort = (): boolean =>
      spec.portTaken !== undefined && logTail(log).includes(spec.portTaken(port));
    const answered = await poll(
      spec.startMs ?? START_MS,
      async () => state === 'over' || lostPort() || (await succeeds(spec.probe(port))),
    );
    if (answered && state === 'starting' && !lostPort()) {
      state = 'up';
      spec.onUp?.(async () => {
        await server.restart();
        if (!(await poll(START_MS, () => succeeds(spec.probe(port)))))
          throw new Error(`${spec.name} did not start again. ${fromLog(log)}`);
      });
      return port;
    }
    await stop();
    if (!answered) break;
  }
  throw new Error(`${spec.name} did not start. ${fromLog(log)}`);
}
