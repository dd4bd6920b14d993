import { request } from 'undici';

export type Stream = 'upstream' | 'downstream';

/** Typed in full, because Toxiproxy takes a misspelt attribute for 0 without a word. */
export type Toxic =
  | { type: 'latency'; attributes: { latency: number; jitter: number } }
  | { type: 'bandwidth'; attributes: { rate: number } }
  | { type: 'slicer'; attributes: { average_size: number; size_variation: number; delay: number } }
  | { type: 'limit_data'; attributes: { bytes: number } }
  | { type: 'reset_peer'; attributes: { timeout: number } }
  | { type: 'timeout'; attributes: { timeout: number } }
  | { type: 'slow_close'; attributes: { delay: number } };

export class ToxiproxyError extends Error {}

/** The part of Toxiproxy's HTTP API that the faults need. */
export class ToxiproxyApi {
  constructor(readonly url: string) {}

  version(): Promise<string> {
    return this.call('GET', '/version');
  }

  /** Returns the port on which the proxy listens. */
  async createProxy(name: string, listen: string, upstream: string): Promise<number> {
    const proxy = JSON.parse(await this.call('POST', '/proxies', { name, listen, upstream })) as {
      listen: string;
    };
    return Number(proxy.listen.split(':').at(-1));
  }

  async switchProxy(name: string, enabled: boolean): Promise<void> {
    await this.call('PATCH', `/proxies/${name}`, { enabled });
  }

  async deleteProxy(name: string): Promise<void> {
    await this.call('DELETE', `/proxies/${name}`);
  }

  /** Toxicity is drawn per connection and cannot be seeded, so a trial's toxic is either on (1) or dormant (0). */
  async addToxic(proxy: string, name: string, stream: Stream, toxic: Toxic, toxicity: number): Promise<void> {
    await this.call('POST', `/proxies/${proxy}/toxics`, { name, stream, toxicity, ...toxic });
  }

  async removeToxic(proxy: string, name: string): Promise<void> {
    await this.call('DELETE', `/proxies/${proxy}/toxics/${name}`);
  }

  private async call(method: string, path: string, body?: object): Promise<string> {
    const [status, text] = await request(new URL(path, this.url), {
      method,
      body: body && JSON.stringify(body),
      headersTimeout: 30_000,
      bodyTimeout: 30_000,
    })
      .then(async (response) => [response.statusCode, await response.body.text()] as const)
      .catch((cause: unknown) => {
        throw new Error(`Toxiproxy at ${new URL(this.url).origin} did not answer`, { cause });
      });
    if (status >= 300)
      throw new ToxiproxyError(`Toxiproxy answered ${status} to ${method} ${path}: ${text.trim()}`);
    return text;
  }
}
