// By default, AWS's client opens an HTTP/2 connection, with its TLS handshake, for each call to Kinesis.
import type { KinesisApi } from './client.js';

interface HandlerSettings {
  disableConcurrentStreams?: boolean;
  sessionTimeout?: number;
}

/** The part of AWS's client that holds its connections. */
interface RequestHandler {
  /** Empty until the handler's first call. */
  httpHandlerConfigs?(): HandlerSettings;
  destroy(): void;
}

type AwsClient = KinesisApi & { config?: { requestHandler?: RequestHandler } };

interface Connection {
  client: KinesisApi;
  handler: RequestHandler;
  calls: number;
}

/** An idle connection is closed before a NAT gateway would forget it. */
const IDLE_MS = 60_000;

/** Makes the user's calls over one connection of its own. The user's client is left as it is, since others may use it. */
export class KeptConnection {
  private current: Connection | undefined;

  constructor(private readonly given: AwsClient) {}

  call<Name extends keyof KinesisApi>(
    name: Name,
    input: Parameters<KinesisApi[Name]>[0],
    abortSignal: AbortSignal,
  ): ReturnType<KinesisApi[Name]> {
    const work = (client: KinesisApi): Promise<unknown> => client[name](input as never, { abortSignal });
    return this.use(work, abortSignal) as ReturnType<KinesisApi[Name]>;
  }

  close(): void {
    this.current?.handler.destroy();
    this.current = undefined;
  }

  private async use(
    work: (client: KinesisApi) => Promise<unknown>,
    abortSignal: AbortSignal,
  ): Promise<unknown> {
    const connection = (this.current ??= this.open());
    if (!connection) return work(this.given);
    connection.calls++;
    try {
      return await work(connection.client);
    } catch (error) {
      // A missed deadline is the only sign of a half-open connection. The other calls on it may still finish.
      if (abortSignal.aborted && this.current === connection) this.current = undefined;
      throw error;
    } finally {
      if (--connection.calls === 0 && this.current !== connection) connection.handler.destroy();
    }
  }

  /** There is none for a client that keeps its connections by itself. */
  private open(): Connection | undefined {
    const { config } = this.given;
    const settings = config?.requestHandler?.httpHandlerConfigs?.();
    if (!settings?.disableConcurrentStreams) return undefined;
    const Handler = config!.requestHandler!.constructor as new (settings: HandlerSettings) => RequestHandler;
    const handler = new Handler({ sessionTimeout: IDLE_MS, ...settings, disableConcurrentStreams: false });
    const own = { config: { value: { ...config, requestHandler: handler } } };
    return { client: Object.create(this.given, own) as KinesisApi, handler, calls: 0 };
  }
}
