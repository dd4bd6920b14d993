export interface Address {
  host: string;
  port: number;
}

/** From a URL, or from `host:port`. */
export function addressOf(given: URL | string): Address {
  const { hostname, port, protocol } = typeof given === 'string' ? new URL(`tcp://${given}`) : given;
  return {
    host: hostname.replace(/^\[|\]$/g, '').toLowerCase(),
    port: Number(port || (protocol === 'https:' ? 443 : 80)),
  };
}
