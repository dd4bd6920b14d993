import type { ProtocolName } from '../core/journal.js';
import { http } from './http/http.js';
import { postgres } from './postgres/postgres.js';
import type { Protocol } from './protocol.js';

/** A suite's `proxies` are plain TCP, whose calls are not known. */
export const PROTOCOLS = { http, postgres } satisfies Record<Exclude<ProtocolName, 'tcp'>, Protocol>;
