// The project's own HTTP servers that its activities call, such as its mocks.
import { shellWord } from '../core/printable.js';
import type { WebServer } from '../core/web-server.js';
import type { Project } from './project.js';
import type { Variable } from './variables.js';

export interface Served {
  webServers: WebServer[];
  env: Record<string, string>;
}

const URL_WITH_PORT = /^http:\/\/[\w.-]+:(\d+)(.*?)\/?$/;
const LOCAL_URL =
  /^(?!.*(?:console\.|log(?:ger)?\.|\/\/ |\* )).*?http:\/\/(?:localhost|127\.0\.0\.1):(\d+)/gm;

const commandFor = (file: string): string => `${file.endsWith('ts') ? 'npx tsx' : 'node'} ${shellWord(file)}`;

/** Each server is known by the port that both it and its callers name. `variables` are those that nothing else sets. */
export function webServersOf(project: Project, variables: Variable[]): Served {
  const text = (file: string): string => project.texts.get(file)!;
  const servers = project
    .filesWith(/\.listen\(|\bserve\(/)
    .filter((file) => !/@temporalio|@nestjs|(from|require\() ?['"][^'"]*temporal/i.test(text(file)));
  const takesPort = (file: string): boolean => /env\.PORT\b/.test(text(file));

  const urls = variables.flatMap(({ name, own, sample, fallback }) => {
    const [, port, path] =
      [own, sample, fallback].map((url) => URL_WITH_PORT.exec(url ?? '')).find(Boolean) ?? [];
    return port ? { name, port, path } : [];
  });
  const written = project
    .filesWith(/localhost|127\.0\.0\.1/)
    .filter((file) => !servers.includes(file))
    .flatMap((file) =>
      [...text(file).matchAll(LOCAL_URL)].map(([line, port]) => ({
        port: port!,
        fixed: !/env|\|\||\?\?/.test(line),
      })),
    );

  const served: Served = { webServers: [], env: {} };
  const started = new Set<string>();
  for (const port of new Set([...urls, ...written].map((each) => each.port))) {
    const file = servers.find((each) =>
      new RegExp(`(listen\\(|port\\b).*\\b${port}\\b`, 'i').test(text(each)),
    );
    if (!file || started.has(file)) continue;
    started.add(file);
    const own = urls.filter((url) => url.port === port);
    const first = own.find(({ path }) => !path) ?? own[0];
    const free = first && takesPort(file) && !written.some((each) => each.port === port && each.fixed);
    const where = free ? { urlVariable: first.name } : { port: Number(port), reuseExistingServer: true };
    served.webServers.push({ command: commandFor(file), ...where });
    for (const { name, path } of own.filter((url) => !free || url !== first || url.path))
      served.env[name] = (free ? `\${${first.name}}` : `http://127.0.0.1:${port}`) + path;
  }
  if (started.size > 0) return served;

  // With no port to go by, a lone server is taken to be behind every URL.
  const [lone, ...others] = servers.filter(takesPort);
  const [urlVariable, ...more] = variables.flatMap(({ name }) =>
    /_(URL|ORIGIN|BASE|ENDPOINT)$/.test(name) ? name : [],
  );
  if (!lone || others.length > 0 || !urlVariable) return served;
  return {
    webServers: [{ command: commandFor(lone), urlVariable }],
    env: Object.fromEntries(more.map((name) => [name, `\${${urlVariable}}`])),
  };
}
