// Loaded into a `prepare` command's Node processes. A seed script often empties its tables first, and one with
// an address written into it would do that to the user's own database.
import { Socket } from 'node:net';
import { isLoopback, type Address } from '../network/address.js';
import { connectOptions } from '../network/connect-options.js';

const servers = JSON.parse(process.env.SAGA_CHAOS_SERVERS!) as Address[];
const prototype = Socket.prototype as unknown as { connect: (this: Socket, ...args: unknown[]) => Socket };
const { connect } = prototype;

prototype.connect = function (...args) {
  const [{ host = 'localhost', port, path }] = connectOptions(args);
  const allowed = path
    ? !/\.s\.PGSQL|mysqld?\.sock/.test(path)
    : servers.some(
        (server) =>
          server.port === Number(port) && (server.host === host || [server.host, host].every(isLoopback)),
      );
  if (allowed) return connect.apply(this, args);
  const message = `saga-chaos refused a connection to ${path ?? `${host}:${port}`}, which is not one of the suite's servers`;
  Object.assign(this, { connecting: true });
  setImmediate(() => this.destroy(new Error(message)));
  return this;
};
