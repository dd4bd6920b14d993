import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { shellWord } from '../../core/printable.js';
import { filesWith, splitList, workersFirst, type Field, type Language, type Start } from './language.js';

const MAIN = /\bstatic void main\(/;
const method = (annotation: string): RegExp =>
  new RegExp(String.raw`@(${annotation})Method\b(\([^)]*\))?[^(;]*?(\w+)\(([^;]*)\)[^);]*;`, 'g');

const SPRING = { SPRING_TEMPORAL_CONNECTION_TARGET: '${TEMPORAL_ADDRESS}', SERVER_PORT: '${PORT}' };

function parameters(text: string): Field[] {
  return splitList(text.replace(/@\w+(\([^)]*\))?|\bfinal\b/g, '')).flatMap((part) => {
    const [, type, name] = /^([^]*\S)\s+(\w+)$/.exec(part) ?? [];
    return name ? { name, type: type! } : [];
  });
}

const named = (options = '', otherwise: string): string =>
  /name\s*=\s*"([^"]+)/.exec(options)?.[1] ?? otherwise;

function start(file: string, text: string): Start {
  const main = [/^package ([\w.]+);/m.exec(text)?.[1], basename(file, '.java')].filter(Boolean).join('.');
  const env = text.includes('@SpringBootApplication') ? SPRING : undefined;
  if (existsSync('pom.xml')) {
    const goal = env ? 'spring-boot:run' : `compile exec:java ${shellWord(`-Dexec.mainClass=${main}`)}`;
    // Maven would otherwise stop the worker's threads once `main` has returned.
    const flags = env ? '' : ' -Dexec.cleanupDaemonThreads=false';
    return { command: `${existsSync('mvnw') ? './mvnw' : 'mvn'} -q ${goal}${flags}`, file, env };
  }
  const build = ['build.gradle', 'build.gradle.kts'].find((name) => existsSync(name));
  const tasks = [
    ...(build ? readFileSync(build, 'utf8') : '').matchAll(
      /\btask(?: |s\.register\S*?\(['"])(\w+)[^]*?^\}/gm,
    ),
  ];
  const task = env ? 'bootRun' : (tasks.find(([code]) => code.includes(main))?.[1] ?? 'run');
  // Under Gradle's daemon, the worker would outlive its command.
  return { command: `${existsSync('gradlew') ? './gradlew' : 'gradle'} --no-daemon -q ${task}`, file, env };
}

export const java: Language = {
  extension: 'java',
  sdk: /^import io\.temporal\./m,
  timeout: 300_000,

  starts(sources) {
    const workers = filesWith(sources, /\bWorkerFactory\b|@SpringBootApplication/);
    const mains = workersFirst(filesWith(sources, MAIN)).filter(
      (file) => workers.includes(file) || /worker/i.test(file),
    );
    return mains.map((file) => start(file, sources.get(file)!));
  },

  program: () => undefined,

  // The runner has Maven and Gradle, and the worker's command compiles it.
  jobSteps: () => [{ uses: 'actions/setup-java@v5', with: { distribution: 'temurin', 'java-version': 21 } }],

  workflows: (sources) =>
    [...sources.values()].flatMap((text) =>
      [...text.matchAll(/@WorkflowInterface\s[^{]*?interface (\w+)[^{]*\{([^]*?)^\s*\}/gm)].flatMap(
        ([, symbol, body]) => {
          const [run] = body!.matchAll(method('Workflow'));
          const code = filesWith(sources, new RegExp(`\\bimplements [\\w, .]*\\b${symbol}\\b`))
            .map((file) => sources.get(file))
            .join('\n');
          const handlers = code.includes('Workflow.await')
            ? [...body!.matchAll(method('Signal|Update'))]
            : [];
          const messages = handlers.map(([, kind, options, name, list]) => ({
            kind: kind === 'Signal' ? ('signal' as const) : ('executeUpdate' as const),
            name: named(options, name!),
            parameters: parameters(list!),
          }));
          return run
            ? {
                name: named(run[2], symbol!),
                symbol: symbol!,
                parameters: parameters(run[4]!),
                messages,
                code,
              }
            : [];
        },
      ),
    ),

  fields(type, code) {
    const record = new RegExp(`\\brecord ${type}\\(([^{]*)\\)`).exec(code)?.[1];
    if (record !== undefined) return parameters(record);
    const body = new RegExp(
      `^([ \\t]*)(?:\\w+ )*class (?:${type}\\b|\\w+ implements ${type}\\b)[^{]*\\{([^]*?)^\\1\\}`,
      'm',
    ).exec(code)?.[2];
    const declared = body?.matchAll(/^\s*(?:private|public|protected)\s+(?!static)([^(=;{]*?\w)\s*[=;]/gm);
    return declared && [...declared].flatMap(([, field]) => parameters(field!));
  },

  item: (type) => (/^(?:\w*List|\w*Set|Collection)<(.*)>$/.exec(type) ?? /^(.*)\[\]$/.exec(type))?.[1],
};
