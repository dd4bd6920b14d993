import type { ProtocolName } from '../core/observation.js';
import { http } from './http/http.js';
import { http2 } from './http/http2.js';
import { mysql } from './mysql/mysql.js';
import { postgres } from './postgres/postgres.js';
import type { Protocol } from './protocol.js';
import { redis } from './redis.js';

/** A suite's `proxies` are plain TCP, whose calls are not known. */
export const PROTOCOLS = { http, http2, postgres, mysql, redis } satisfies Record<
  Exclude<ProtocolName, 'tcp'>,
  Protocol
>;
