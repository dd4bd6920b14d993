// The first process in a sandbox. A socket stays in the network where it was made, whichever process holds it. So this
// one opens the ports that the harness asks for, hands them out, and then runs the user's command.
import { spawn, type SendHandle } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, Server, type Socket } from 'node:net';
import { succeeds } from '../core/wait.js';
import { listeners, portsOf } from './listeners.js';
import { forward } from './splice.js';

export type ToAnchor =
  | { open: number[] }
  | { run: string; env: NodeJS.ProcessEnv; publishes: boolean }
  /** With the listener that stands for that port outside, or with a connection to it. */
  | { published: number };

/** `dns`, `opened` and `accepted` come with their sockets. */
export type FromAnchor =
  | { dns: true }
  | { opened: number }
  | { allOpen: true }
  | { accepted: number }
  | { listens: number }
  | { code: number | null; signal: NodeJS.Signals | null };

const LOOK_MS = [50, 500] as const;
const seen = new Set<number>();

const send = (message: FromAnchor, handle?: SendHandle): Promise<unknown> =>
  new Promise((resolve) => process.send!(message, handle, {}, resolve));

async function open(port: number): Promise<void> {
  const server = createServer({ pauseOnConnect: true });
  // Until the harness has it, a connection may still be accepted here.
  server.on('connection', (client) => void send({ accepted: port }, client));
  // The command may have the port itself by now.
  if (seen.has(port) || !(await succeeds(once(server.listen(port), 'listening')))) return;
  seen.add(port);
  await send({ opened: port }, server);
  server.close();
}

function publishPorts(pauseMs: number): void {
  for (const port of portsOf(listeners()))
    if (!seen.has(port)) void send({ listens: (seen.add(port), port) });
  setTimeout(publishPorts, pauseMs, Math.min(1.1 * pauseMs, LOOK_MS[1]));
}

function publish(port: number, outside: Server | Socket): void {
  const admit = (client: Socket): void => forward(client, { host: 'localhost', port });
  if (outside instanceof Server) outside.on('connection', admit);
  else admit(outside);
}

async function obey(message: Exclude<ToAnchor, { published: number }>): Promise<void> {
  if ('open' in message) await Promise.all(message.open.map(open)).then(() => send({ allOpen: true }));
  else {
    spawn('/bin/sh', ['-c', message.run], { env: message.env, stdio: ['ignore', 1, 2] }).on(
      'exit',
      (code, signal) => void send({ code, signal }).then(() => process.exit(code ?? 1)),
    );
    if (message.publishes) publishPorts(LOOK_MS[0]);
  }
}

const dns = createSocket('udp4').bind(53, '127.0.0.1');
let obeyed: Promise<void> = once(dns, 'listening')
  .then(() => send({ dns: true }, dns))
  .then(() => void dns.close());
process.on('message', (message: ToAnchor, handle) => {
  // That listener is accepting already, so it cannot wait its turn.
  if ('published' in message) publish(message.published, handle as Server | Socket);
  else obeyed = obeyed.then(() => obey(message));
});
// However the harness has ended, and even if it did so while this file was loading.
const leave = (): unknown => process.kill(0, 'SIGKILL');
if (process.connected) process.on('disconnect', leave);
else leave();
