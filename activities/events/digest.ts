import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';

/** Tells apart the data of two events with one id. The order of an object's keys does not count. */
export const digestOf = (data: unknown): string =>
  hash('sha256', stringify(data) ?? '', 'base64').slice(0, 16);
