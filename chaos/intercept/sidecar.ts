import { createServer } from 'node:http';
import type { Server } from 'node:http';
import { Agent } from 'undici';
import { explain, UsageError } from '../errors.js';
import { Random } from '../explore/random.js';
import { nearest } from '../suite/nearest.js';
import { isStream } from './exchange.js';
import type { Exchange, Spoilt } from './exchange.js';
import { HTTP_FAULTS, HTTP_FORMS } from './http-faults.js';
import { intercept } from './interceptor.js';

export interface SidecarOptions {
  /** Such as `http-429`, `drift.key` or `cut-stream=10%`. */
  faults: string[];
  /** Only requests whose path contains it are faulted. */
  path?: string;
  seed: number;
  log(
    this: void,
    line: { method: string; path: string; fault?: string; status?: number; error?: string },
  ): void;
}

function parseFault(text: string): { forms: string[]; percent: number } {
  const [, name = text, share = '100'] = /^([^=]+)(?:=(\d+(?:\.\d+)?)%)?$/.exec(text) ?? [];
  if (name.includes('=') || Number(share) > 100)
    throw new UsageError(`--fault ${text}: expected a share such as =10%`);
  const forms = [...HTTP_FORMS].flatMap(([form, { fault }]) =>
    form === name || fault.name === name ? form : [],
  );
  if (forms.length > 0) return { forms, percent: Number(share) };
  const known = new Set([...HTTP_FAULTS.map((fault) => fault.name), ...HTTP_FORMS.keys()]);
  throw new UsageError(`--fault: there is no "${name}".${nearest(name, [...known])}`);
}

/** Stands in front of one endpoint. The first fault that is drawn for a request, and fits it, hits it. */
export function createSidecar(target: URL, { faults, path = '', seed, log }: SidecarOptions): Server {
  const rules = faults.map(parseFault);
  const random = new Random(seed);
  // Only the caller's deadlines apply.
  const upstream = { origin: target.origin, dispatcher: new Agent({ headersTimeout: 0, bodyTimeout: 0 }) };

  return createServer((incoming, outgoing) => {
    // Without the query, which may hold a key.
    const line = { method: incoming.method!, path: incoming.url!.split('?')[0]! };
    // Drawn now, so that the same requests in the same order meet the same faults.
    const drawn = rules.flatMap(({ forms, percent }) => (random.chance(percent) ? random.pick(forms)! : []));
    const endless =
      line.method === 'GET' && isStream({ headers: { 'content-type': incoming.headers.accept } });
    let fault: string | undefined;

    async function strike(exchange: Exchange): Promise<Spoilt | undefined> {
      for (const name of endless || !line.path.includes(path) ? [] : drawn) {
        const form = HTTP_FORMS.get(name)!;
        const spoilt = await form.fault.strike(exchange, form.mode);
        if (spoilt) return ((fault = name), spoilt);
      }
    }

    intercept(incoming, outgoing, upstream, strike).then(
      ({ spoilt, reply }) => log({ ...line, fault, status: (spoilt ?? reply)?.status }),
      (error: unknown) => {
        log({ ...line, error: explain(error) });
        if (outgoing.headersSent) return void outgoing.destroy();
        const message = `saga-chaos proxy could not pass this on to ${target.origin}: ${explain(error)}`;
        outgoing
          .writeHead(502, { 'content-type': 'application/json' })
          .end(JSON.stringify({ error: { message } }));
      },
    );
  });
}
