// Answers from an OpenAPI document, of version 2 or 3: with an operation's example, or else a sample of its schema.
import { sample } from 'openapi-sampler';
import { z } from 'zod';
import { isRecord } from '../core/garbage.js';
import { unique } from '../core/unique.js';
import { segmentsOf } from '../protocols/http/http.js';
import { ID_FIELD } from '../protocols/http/made-ids.js';
import { isIdLike, type Asked } from './asked.js';
import { freshId } from './fresh-id.js';
import { encode, idsMadeBy, listIn, thingIn } from './reply-data.js';
import type { Draft, Found, Past, Source } from './source.js';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch'];
/** The objects of a large API refer to each other, and a deeper sample would run to megabytes. */
const SAMPLING = { skipWriteOnly: true, quiet: true, maxSampleDepth: 5 };

const object = z.record(z.string(), z.unknown());
const servers = z
  .array(
    z.object({
      url: z.string(),
      variables: z.record(z.string(), z.object({ default: z.coerce.string() })).optional(),
    }),
  )
  .optional();
const media = z.object({ schema: z.unknown(), example: z.unknown(), examples: object }).partial();
const response = media.extend({ headers: object, content: z.record(z.string(), media.nullable()) }).partial();
const operation = z.object({ servers, responses: object.default({}) });
const document = z.object({
  servers,
  host: z.string().optional(),
  basePath: z.string().default(''),
  paths: object,
});

interface Route {
  method: string;
  patterns: RegExp[];
  /** How many of its segments have a parameter. */
  open: number;
  draft: () => Draft;
}

/** Follows a `$ref` that points into the document. */
type Resolve = (value: unknown) => unknown;

function urlsOf(given: z.infer<typeof servers>): URL[] | undefined {
  const urls = given?.flatMap(({ url, variables }) => {
    const filled = url.replace(/\{(.*?)\}/g, (_, name: string) => variables?.[name]?.default ?? name);
    return URL.parse(filled, 'http://localhost') ?? [];
  });
  return urls?.length ? urls : undefined;
}

function patternOf(segment: string): RegExp {
  const literals = segment.split(/\{.*?\}/).map((part) => part.replace(/\W/g, '\\$&'));
  return new RegExp(`^${literals.join('.+')}$`);
}

/** Throws with the place of the mistake in the document. */
function parse<T>(schema: z.ZodType<T>, value: unknown, ...place: string[]): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new z.ZodError(error.issues.map((each) => ({ ...each, path: [...place, ...each.path] })));
  return data;
}

function draftOf(status: number, described: z.infer<typeof response>, root: object, resolve: Resolve): Draft {
  const contents = Object.entries(described.content ?? { 'application/json': described });
  const [type, given] = contents.find(([name]) => /json|\*/.test(name)) ?? contents[0] ?? [];
  const { schema, example, examples = {} } = given ?? {};
  const named = resolve(Object.values(examples)[0]);
  const located = Object.keys(described.headers ?? {}).some((name) => /^location$/i.test(name));
  let body = example ?? (described.content && isRecord(named) ? named.value : named);
  if (body === undefined && isRecord(schema)) {
    body = sample(schema, SAMPLING, root);
    // A schema that serves for failures too has a field for them.
    if (isRecord(body)) for (const name of ['error', 'errors']) delete body[name];
  }
  const isText = typeof body === 'string' && !/json/.test(type!);
  return {
    status,
    headers: { ...(located && { location: '' }), ...(body !== undefined && { 'content-type': type }) },
    body: isText ? Buffer.from(body as string) : body,
  };
}

/** A copy of a sample, with new ids. */
function withFreshIds(data: unknown, name = ''): unknown {
  if (Array.isArray(data)) return data.map((each) => withFreshIds(each));
  if (isRecord(data) && !Buffer.isBuffer(data))
    return Object.fromEntries(Object.entries(data).map(([key, inner]) => [key, withFreshIds(inner, key)]));
  if (!ID_FIELD.test(name)) return data;
  return typeof data === 'number' ? Number(freshId('0')) : typeof data === 'string' ? freshId(data) : data;
}

/** Puts known values in the place of samples. A form or a path has only text, so the sample decides the type. */
function fill(thing: Record<string, unknown>, known: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(known)) {
    if (!Object.hasOwn(thing, name)) continue;
    const isNumber = typeof thing[name] === 'number' && typeof value === 'string' && /^-?[\d.]+$/.test(value);
    thing[name] = isNumber ? Number(value) : value;
  }
}

/** A sample says that a further page follows, and a client would ask for that without end. */
function asLastPage(body: unknown): void {
  const page = thingIn(body) ?? {};
  for (const [name, value] of Object.entries(page)) {
    if (value === true && /more|next|truncated|incomplete/i.test(name)) page[name] = false;
    else if (/next|cursor/i.test(name)) page[name] = null;
  }
}

export function openApiSource(root: object, resolve: Resolve): Source {
  const { paths, host, basePath, ...top } = parse(document, root);
  const roots = urlsOf(top.servers) ?? urlsOf([{ url: `//${host ?? 'localhost'}${basePath}` }]) ?? [];
  const hosts = roots.map(({ hostname }) => hostname);
  const routes: Route[] = [];
  for (const [path, given] of Object.entries(paths).filter(([name]) => name.startsWith('/'))) {
    const item = parse(object, resolve(given), 'paths', path);
    for (const method of METHODS.filter((each) => item[each] !== undefined)) {
      const place = ['paths', path, method];
      const { responses, ...own } = parse(operation, item[method], ...place);
      const code = Object.keys(responses).find((each) => each.startsWith('2')) ?? 'default';
      const described = parse(response, resolve(responses[code]) ?? {}, ...place, 'responses', code);
      let draft: Draft | undefined;
      const bases = urlsOf(own.servers) ?? urlsOf(parse(servers, item.servers, 'paths', path, 'servers'));
      for (const { hostname, pathname } of bases ?? roots) {
        const segments = segmentsOf(`${pathname}/${path}`);
        hosts.push(hostname);
        routes.push({
          method: method.toUpperCase(),
          patterns: segments.map(patternOf),
          open: segments.filter((each) => each.includes('{')).length,
          draft: () => (draft ??= draftOf(Number(code) || 200, described, root, resolve)),
        });
      }
    }
  }
  if (routes.length === 0) throw new Error('it has no operation under paths');
  routes.sort((a, b) => a.open - b.open);

  function find(asked: Asked, past: Past): Found | undefined {
    const { method, segments, fields } = asked;
    const atPath = routes.filter(
      ({ patterns }) =>
        patterns.length === segments.length && patterns.every((each, index) => each.test(segments[index]!)),
    );
    const route = atPath.find((each) => each.method === method);
    if (!route) return undefined;
    const { status, headers, body: sampled } = route.draft();
    const last = segments.at(-1) ?? '';
    const isCollection = !isIdLike(last) && atPath.some((each) => each.method === 'POST');
    const body = withFreshIds(sampled);
    if (!asked.writes && listIn(body)) asLastPage(body);
    if (!asked.writes && isCollection) listIn(body)?.splice(0);
    else fill(thingIn(body) ?? {}, { ...(isIdLike(last) && { id: last }), ...past.thing, ...fields });

    const found: Found = { status, headers: { ...headers }, body, fit: 'sampled', isCollection };
    if ('location' in headers) {
      const id = idsMadeBy(asked, encode(found)).get('id') ?? freshId('0');
      found.headers.location = `${asked.path.split('?')[0]!.replace(/\/$/, '')}/${id}`;
    }
    return found;
  }

  return { hosts: unique(hosts), find };
}
