import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { TLSConfig } from '@temporalio/client';
import { UsageError } from '../core/errors.js';
import { addressOf } from '../network/address.js';

/** The flags that say how to get into a server that the user names. */
export interface SecurityOptions {
  tls?: boolean;
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
  tlsServerName?: string;
  apiKey?: string;
}

export interface Security {
  tls?: TLSConfig;
  apiKey?: string;
  metadata?: Record<string, string>;
}

function read(flag: string, file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (cause) {
    throw new UsageError(`${flag}: could not read ${file}`, { cause });
  }
}

export function securityOf(
  address: string,
  namespace: string,
  options: SecurityOptions,
): Security | undefined {
  const { tls, tlsCa, tlsCert, tlsKey, tlsServerName, apiKey } = options;
  if (!tlsCert !== !tlsKey) throw new UsageError('Give --tls-cert and --tls-key together');
  if (![tls, tlsCa, tlsCert, tlsServerName, apiKey].some(Boolean)) return undefined;
  const { host } = addressOf(address);
  return {
    tls: {
      // A worker that can be cut off dials Toxiproxy, whose address is not in the certificate.
      serverNameOverride: tlsServerName ?? (isIP(host) ? undefined : host),
      serverRootCACertificate: tlsCa ? read('--tls-ca', tlsCa) : undefined,
      clientCertPair: tlsCert
        ? { crt: read('--tls-cert', tlsCert), key: read('--tls-key', tlsKey!) }
        : undefined,
    },
    // Temporal Cloud routes a key's requests by this header.
    ...(apiKey && { apiKey, metadata: { 'temporal-namespace': namespace } }),
  };
}
