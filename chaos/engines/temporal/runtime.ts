import { DefaultLogger, Runtime } from '@temporalio/worker';

/** Sets up the SDK for this process, which handles its own signals and output. */
export function installRuntime(log: (line: string) => void): void {
  Runtime.install({
    logger: new DefaultLogger('WARN', ({ message }) => log(message)),
    // Unless forwarded, the native core writes to the terminal.
    telemetryOptions: { logging: { filter: { core: 'WARN' }, forward: {} } },
    shutdownSignals: [],
  });
}
