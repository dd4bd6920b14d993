import type { Host } from '../../chaos/core/host.js';
import { findProgram } from '../../chaos/servers/install.js';
import { startServer } from '../../chaos/servers/server.js';
import { probeTemporal, TEMPORAL } from '../../chaos/servers/temporal.js';

/** The development server as it comes. Returns its address. */
export async function startStockTemporal(host: Host): Promise<string> {
  const command = await findProgram(TEMPORAL, host.say);
  const port = await startServer(host, {
    name: 'Temporal',
    launch: (port) => ({
      command,
      args: [
        'server',
        'start-dev',
        '--headless',
        '--disable-config-file',
        '--ip=127.0.0.1',
        `--port=${port}`,
      ],
    }),
    probe: (port) => probeTemporal({ address: `127.0.0.1:${port}`, namespace: 'default' }),
  });
  return `127.0.0.1:${port}`;
}
