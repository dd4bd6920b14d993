// While init runs a saga, every other host has a stand-in. The suite then gets a line for each one that was called.
import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { explain } from '../core/errors.js';
import type { StandInSettings } from '../core/stand-in.js';
import { isLoopback } from '../network/address.js';
import { MAIL_PORTS } from '../protocols/smtp.js';
import { readSource } from '../stand-ins/read-source.js';
import { codeOf, comment, quoted } from './code-text.js';
import { projectFiles } from './languages/project-files.js';

const SKIPPED = ['**/{node_modules,site-packages,vendor,dist,build,coverage}/**'];
const IS_DOCUMENT = /(^|[{,])\s*["']?(openapi|swagger)["']?\s*:\s*["']?\d/m;

/** A sandbox hears only the ports that it is told of. Any of these that no saga calls is dropped again. */
function portsInSource(hosts: string[], offered: StandInSettings): string[] {
  const urls = projectFiles('**/{*.{go,py,java,kt,ts,js,properties,toml,yaml,yml},.env*}').flatMap(
    ([, text]) => [...text.matchAll(/\bhttps?:\/\/([a-z][\w.-]*):(\d{2,5})\b/g)],
  );
  const isFree = (name: string): boolean => !hosts.includes(name) && !(name in offered);
  return urls.flatMap(([, host, port]) =>
    !isLoopback(host!) && isFree(host!) && isFree(`${host}:${port}`) ? `${host}:${port}` : [],
  );
}

/** The project's recordings and documents by the hosts that they name, and a plain success for any other host. */
export async function offeredStandIns(
  hosts: string[] = [],
  say: (text: string) => void,
): Promise<StandInSettings> {
  const find = (pattern: string): string[] => globSync(pattern, { ignore: SKIPPED }).sort();
  const documents = find('**/*.{json,yaml,yml}').filter((file) =>
    IS_DOCUMENT.test(readFileSync(file, 'utf8')),
  );
  const offered: StandInSettings = {};
  // A recording comes first, as it has the service's own replies.
  for (const file of [...find('**/*.har'), ...documents]) {
    const source = await readSource(file).catch((error: unknown) =>
      say(`Left ${file} aside: ${explain(error)}`),
    );
    for (const host of source?.hosts ?? [])
      if (/^[\w.-]+$/.test(host) && !isLoopback(host) && !hosts.includes(host)) offered[host] ??= `./${file}`;
  }
  const local = MAIL_PORTS.map((port) => `localhost:${port}`).filter((each) => !hosts.includes(each));
  const plain = [...local, ...portsInSource(hosts, offered), '*'];
  return { ...offered, ...Object.fromEntries(plain.map((name) => [name, true])) };
}

/** `called` has each host that was called, with the key that covered it. */
export function calledStandIns(offered: StandInSettings, called: Map<string, string>): StandInSettings {
  return Object.fromEntries([...called].sort().map(([host, name]) => [host, offered[name]!]));
}

/** `models` are the hosts that were called as one. */
export function standInLines(standIns: StandInSettings = {}, models: string[] = []): string[] {
  const guess = (host: string): string => {
    if (MAIL_PORTS.includes(Number(host.split(':')[1]))) return `${host} takes each mail, and delivers none.`;
    return models.includes(host)
      ? `GUESS: ${host} is a scripted model, which calls each tool once and then answers.`
      : `GUESS: ${host} answers each call with a plain success and a fresh id.`;
  };
  const lines = Object.entries(standIns).flatMap(([host, source]) => [
    ...(source === true ? [comment(guess(host))] : []),
    `${quoted(host)}: ${codeOf(source)},`,
  ]);
  return lines.length > 0 ? ['standIns: {', ...lines.map((line) => `  ${line}`), '},'] : [];
}
