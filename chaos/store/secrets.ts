import { unescape } from 'node:querystring';
import type { SecretKeeper } from '../core/host.js';
import { segmentsInSetting, textsOfSegment, withoutSecrets } from '../core/path-secrets.js';
import {
  isTrialIdentity,
  looksSecret,
  namesSecret,
  secretsIn,
  suggestsSecret,
} from '../core/secret-names.js';
import { maskOf, maskValue } from './mask-fields.js';
import { maskProtobuf } from './mask-protobuf.js';
import { basicPassword, maskText } from './mask-text.js';
import { PathWatch } from './path-watch.js';

const MOST_FROM_HEADERS = 2000;

/** Fields of journals and reports that name things. Plans are made of these, so a mask would keep them from firing. */
const NAMES = new Set([
  ...'activity baseline call causedBy follows id left name namespace plan reads source step steps suite trial workflowId'.split(
    ' ',
  ),
  // A question's lines are pasted into the suite, and `getToken: 'revoke'` is a step with its compensation.
  ...['about', 'answers', 'ifSo', 'ifNot', 'lists'],
]);

/** Words, and the trial's identity, turn up in stand-ins' tokens, and have to stay readable. */
function isSecretPart(part: string): boolean {
  return part.length >= (/\d/.test(part) ? 10 : 24) && !isTrialIdentity(part);
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** As it is, in JSON, in JSON inside JSON, in `util.inspect`, in a URL and in a form; each also as its bytes. */
function spellingsOf(secret: string): string[] {
  const form = new URLSearchParams({ s: secret }).toString().slice(2);
  const inUrl = encodeURIComponent(Buffer.from(secret).toString());
  const quoted = [secret, escaped(secret), escaped(escaped(secret)), secret.replace(/['\\]/g, '\\$&')];
  return [...quoted, ...quoted.map((text) => Buffer.from(text).toString('latin1')), inUrl, form];
}

/** For each of the three places where it can start in a group, the characters that depend on it alone. */
function base64SpellingsOf(secret: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + secret);
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/** A copy of JSON data, with each of an object's fields replaced. */
function mapFields(data: object, change: (value: unknown, key: string) => unknown): object {
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, change(value, key)]));
}

/** A text that is to be masked from now on, or a suspect that no longer is. */
export type SecretChange = [how: 'known' | 'suspected' | 'cleared', text: string];

/** Masks credentials. A mask is as long as what it hides, so that encoded data keeps its structure. */
export class Secrets implements SecretKeeper {
  /** Every spelling of the credentials that are masked wherever they turn up. */
  private readonly known = new Set<string>();
  /** From requests' paths. They may yet turn out to be ids. */
  private readonly suspected = new Set<string>();
  /** Only these change a call's name, since they are known before the first trial. */
  private readonly fromSettings = new Set<string>();
  private readonly fromHeaders = new Set<string>();
  /** As they were last read, since every trial has them read again. */
  private readonly variables = new Map<string, string | undefined>();
  private follower?: (change: SecretChange) => void;
  private readonly paths = new PathWatch({
    secret: (segment) => textsOfSegment(segment).forEach((text) => this.learn(text)),
    suspect: (segment, isSuspect) =>
      textsOfSegment(segment).forEach((text) => this.change([isSuspect ? 'suspected' : 'cleared', text])),
  });

  constructor() {
    this.readEnvironment();
  }

  /** Worth repeating once a suite's code has run, since that may load a `.env` file. */
  readEnvironment(): void {
    const changed = Object.entries(process.env).filter(([name, value]) => this.variables.get(name) !== value);
    for (const [name, value] of changed) this.variables.set(name, value);
    this.addSettings(Object.fromEntries(changed));
  }

  addSettings(settings: Record<string, string | undefined>): void {
    const inUrls = Object.values(settings).flatMap((value = '') => segmentsInSetting(value));
    for (const secret of [...secretsIn(settings), ...inUrls.flatMap(textsOfSegment)]) {
      this.fromSettings.add(secret);
      this.learn(secret);
    }
  }

  addSegments(place: string, trial: string, segments: string[]): void {
    this.paths.see(place, trial, segments);
  }

  readonly callName = (name: string): string =>
    withoutSecrets(name, (segment) => {
      const forms = [`/${segment}`, `/${unescape(segment)}`];
      return [...this.fromSettings].some((secret) => forms.some((form) => form.includes(secret)));
    });

  /** Tells of all that is to be masked, now and later, so that another process can do the same. */
  follow(follower: (change: SecretChange) => void): void {
    this.follower = follower;
    for (const text of this.known) follower(['known', text]);
  }

  change([how, text]: SecretChange): void {
    if (this.known.has(text)) return;
    if (how === 'cleared') this.suspected.delete(text);
    else this[how].add(text);
    this.follower?.([how, text]);
  }

  /** Takes a header's value apart, as in `Bearer abc` or `a=1; b=2`. */
  readonly add = (header: string): void => {
    const parts = [...header.split(/[\s;,]+/), ...header.split(/[^\w.~+/%-]+/)].filter(isSecretPart);
    const password = /^Basic /i.test(header) ? basicPassword(header.slice('Basic '.length)) : undefined;
    if (password && looksSecret(password, 12)) parts.push(password);
    for (const part of parts) {
      if (this.fromHeaders.size >= MOST_FROM_HEADERS) return;
      this.fromHeaders.add(part);
      for (const spelling of spellingsOf(part)) this.change(['known', spelling]);
    }
  };

  readonly mask = (text: string): string => this.maskString(text);

  /** For text in UTF-8, and for protobuf. */
  readonly maskBytes = (bytes: Uint8Array): Buffer => this.maskBinary(bytes);

  /** A copy of a journal, a trial or a report, with every string masked before an encoding can disguise it. */
  masked<T>(data: T): T {
    const visit = (value: unknown, key: string, ours: boolean): unknown => {
      if (ours && NAMES.has(key)) return value;
      if (typeof value === 'string') return namesSecret(key) ? maskValue(value) : this.mask(value);
      if (typeof value !== 'object' || value === null) return value;
      if (Array.isArray(value)) return value.map((each) => visit(each, key, ours));
      // A consumer's `state` is the suite's own data, whatever its fields are called.
      return mapFields(value, (inner, name) => visit(inner, name, ours && key !== 'state'));
    };
    return visit(data, '', true) as T;
  }

  /** A copy of a history in Temporal's JSON. Its payloads are masked under their base64, which stays valid. */
  maskedHistory(history: object, withSuspects = true): object {
    const visit = (value: unknown, key: string, parent: string): unknown => {
      if (Array.isArray(value)) return value.map((each) => visit(each, key, parent));
      if (typeof value === 'object' && value !== null)
        return mapFields(value, (inner, name) => visit(inner, name, key));
      if (typeof value !== 'string') return value;
      if (key !== 'data' && parent !== 'metadata')
        return NAMES.has(key) ? value : this.maskString(value, withSuspects);
      const bytes = Buffer.from(value, 'base64');
      // A workflow's header or memo has its name outside the payload.
      if (suggestsSecret(parent)) this.add(bytes.toString().replaceAll('"', ' ').trim());
      const masked = this.maskBinary(bytes, withSuspects);
      return masked.equals(bytes) ? value : masked.toString('base64');
    };
    return visit(history, '', '') as object;
  }

  private learn(secret: string): void {
    if (this.known.has(secret)) return;
    for (const spelling of [...spellingsOf(secret), ...base64SpellingsOf(secret)])
      this.change(['known', spelling]);
  }

  private maskString(text: string, withSuspects = true): string {
    return maskText(this.maskKnown(text, withSuspects));
  }

  private maskBinary(bytes: Uint8Array, withSuspects = true): Buffer {
    const text = this.maskKnown(Buffer.from(bytes).toString('latin1'), withSuspects);
    return Buffer.from(maskProtobuf(text), 'latin1');
  }

  private maskKnown(text: string, withSuspects: boolean): string {
    const found = [...this.known, ...(withSuspects ? this.suspected : [])].filter((each) =>
      text.includes(each),
    );
    // The longest first, since one may begin another. A path keeps its slashes.
    for (const secret of found.sort((a, b) => b.length - a.length))
      text = text.replaceAll(secret, secret.replace(/(?!^\/).+/s, maskOf));
    return text;
  }
}
