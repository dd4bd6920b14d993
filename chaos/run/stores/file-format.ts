import type { PutBack } from '../../core/put-back.js';
import type { FileFeed } from '../../trial/stores/file-watch.js';

/** A store's files at one moment. One that does not exist is absent. */
export type Image = (Buffer | undefined)[];

/** A kind of store that is a file. `scratch` is the path of a file of the callee's own. */
export interface FileFormat {
  /** Of the files that go with one. */
  endings: string[];
  /** Reads the user's own file, and throws if that is of another format. */
  original(path: string): Image;
  read(file: string): Image;
  write(file: string, image: Image): void;
  /** `index` is its place among the suite's files of this format. */
  feed(file: string, scratch: string, index: number): FileFeed;
  save(file: string, scratch: string): PutBack;
  migrate?(file: string, sql: string): Promise<void>;
}
