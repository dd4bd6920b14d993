import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { parse } from 'node:path';
import { UsageError } from '../../core/errors.js';
import { JsonFeed, jsonIn } from '../../protocols/json/json-feed.js';
import type { FileFormat, Image } from './file-format.js';

const read = (file: string): Image => [existsSync(file) ? readFileSync(file) : undefined];

const write = (file: string, [bytes]: Image): void =>
  bytes ? writeFileSync(file, bytes) : rmSync(file, { force: true });

export const jsonFormat: FileFormat = {
  ...{ endings: [''], read, write },
  original(path) {
    const image = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? undefined : read(path);
    if (image && (!image[0]?.length || jsonIn(image[0]) !== undefined)) return image;
    throw new UsageError(`json: ${path} is not a JSON file`);
  },
  feed: (file) => new JsonFeed(file, parse(file).name),
  save(file) {
    const saved = read(file);
    return () => Promise.resolve(write(file, saved));
  },
};
