import { createServer, type Server } from 'node:http';
import { Agent } from 'undici';
import { explain, UsageError } from '../core/errors.js';
import { nearest } from '../core/nearest.js';
import { Random } from '../core/random.js';
import { REPLY_FAULTS, REPLY_FORMS } from '../faults/reply/reply-faults.js';
import { isStream, type Exchange, type RewrittenReply } from '../protocols/http/exchange.js';
import { intercept } from '../protocols/http/interceptor.js';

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
  const forms = [...REPLY_FORMS].flatMap(([form, { fault }]) =>
    form === name || fault.name === name ? form : [],
  );
  if (forms.length > 0) return { forms, percent: Number(share) };
  const known = new Set([...REPLY_FAULTS.map((fault) => fault.name), ...REPLY_FORMS.keys()]);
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

    async function rewrite(exchange: Exchange): Promise<RewrittenReply | undefined> {
      for (const name of endless || !line.path.includes(path) ? [] : drawn) {
        const form = REPLY_FORMS.get(name)!;
        const rewritten = await form.fault.rewrite(exchange, form.mode);
        if (rewritten) return ((fault = name), rewritten);
      }
    }

    intercept(incoming, outgoing, upstream, { rewrite }).then(
      ({ rewritten, reply }) => log({ ...line, fault, status: (rewritten ?? reply)?.status }),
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
