// Runs a `prepare` command or a web server in a sandbox, and carries its connections. It is a process of its own, as
// the suite's `setup` may block the harness's while it waits for a web server.
import { readFileSync, watch } from 'node:fs';
import {
  findNamed,
  hostsEntry,
  portsFor,
  remedyFor,
  TEMPORAL_PORT,
  type Destinations,
} from './destinations.js';
import { logIn } from './log-in.js';
import { logRefusal } from './refusal-log.js';
import { Resolver } from './resolver.js';
import { Sandbox, type Confinement } from './sandbox.js';
import { forward, refuse } from './splice.js';

export interface Launch {
  command: string;
  confinement: Confinement;
  /** Holds the `Destinations`, which grow as the suite's services start. */
  file: string;
  /** A web server's. */
  port?: number;
}

const { command, confinement, file, port } = JSON.parse(process.argv[2]!) as Launch;
const read = (): Destinations => JSON.parse(readFileSync(file, 'utf8')) as Destinations;
let destinations = read();
const refused = new Set<string>();
const say = (entry: string): void =>
  console.error(`saga-chaos refused a connection to ${entry}. ${remedyFor(entry)}`);

const passed = Object.entries(process.env).flatMap(([name, value]) =>
  name.startsWith('SAGA_CHAOS_PASS_') ? [[name.slice('SAGA_CHAOS_PASS_'.length), value] as const] : [],
);

const sandbox: Sandbox = new Sandbox(
  command,
  { cwd: process.cwd(), env: Object.fromEntries(passed), output: 1 },
  {
    confinement,
    resolver: new Resolver(),
    ports: portsFor(destinations, port),
    publishes: port !== undefined,
    taken(wanted) {
      // As the server itself would end, if it had no network of its own.
      if (wanted === port) end(1, `Port ${port} is taken`);
    },
    accept(client, address) {
      const [named, usual] = [findNamed(destinations.named, address), destinations.usual[address.port]];
      if (named && address.port !== TEMPORAL_PORT) return forward(client, named);
      if (usual) return logIn(client, usual);
      const entry = hostsEntry(address);
      if (!refused.has(entry)) say(entry);
      refused.add(entry);
      logRefusal(confinement, entry);
      refuse(client);
    },
  },
);

watch(confinement.folder, (_, name) => {
  if (name && file.endsWith(`/${name}`)) void sandbox.open(portsFor((destinations = read()), port));
});
sandbox.child.on('close', (code) => end(code ?? 1));

function end(code: number, why?: string): never {
  if (why) console.error(why);
  // Again, since an error shows only the end of the output.
  if (code !== 0) refused.forEach(say);
  try {
    process.kill(-sandbox.child.pid!, 'SIGKILL');
  } catch {
    // It left nothing running.
  }
  process.exit(code);
}
