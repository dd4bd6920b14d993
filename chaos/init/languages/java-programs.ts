// How a Java project is built and run. Both tools are kept offline, since a sandbox cannot download.
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { shellWord } from '../../core/printable.js';
import type { Code, Program, Source } from './language.js';
import { projectFiles } from './project-files.js';
import { childrenOf, inside, nameOf } from './syntax.js';

const SPRING = { SPRING_TEMPORAL_CONNECTION_TARGET: '${TEMPORAL_ADDRESS}', SERVER_PORT: '${PORT}' };
const CLASSPATH = 'target/classpath.txt';

export const packageOf = ({ root }: Source): string | undefined =>
  childrenOf(childrenOf(root, 'package_declaration')[0]).at(-1)?.text;

export const isSpringApplication = ({ imports }: Source): boolean =>
  imports.some((name) => /^org\.springframework\.boot\.(SpringApplication|builder\.)/.test(name));

/** The folder of the Maven or Gradle module that has a file, with a slash at its end unless it is the project's. */
export const moduleOf = ({ path }: Source): string => /^(.*?\/|)src\/main\//.exec(path)?.[1] ?? '';

const tool = (name: string, wrapper: string): string => (existsSync(wrapper) ? `./${wrapper}` : name);

const packsJars = (): boolean =>
  projectFiles('**/pom.xml').some(([, text]) => text.includes('spring-boot-maven-plugin'));

/** The command that builds the project. Without `offline`, it also downloads all that a later build needs. */
export function buildCommand(offline: boolean): string {
  if (!existsSync('pom.xml'))
    return `${tool('gradle', 'gradlew')} --no-daemon${offline ? ' --offline' : ''} -q assemble`;
  const goals = packsJars()
    ? 'package -DskipTests'
    : `compile dependency:build-classpath -Dmdep.outputFile=${CLASSPATH}`;
  return `${tool('mvn', 'mvnw')}${offline ? ' -o' : ''} -q ${goals}`;
}

function programFor(source: Source): Program {
  const main = [packageOf(source), posix.basename(source.path, '.java')].filter(Boolean).join('.');
  const [module, spring] = [moduleOf(source), isSpringApplication(source)];
  const common = { entries: [source], ...(spring && { env: SPRING, isService: true }) };
  if (existsSync('pom.xml')) {
    const target = shellWord(`${module}target`);
    const listed = packsJars() ? '' : `:"$(cat ${shellWord(module + CLASSPATH)})"`;
    // Maven would take seconds for each start, and copies of it would write to the same folder.
    const command =
      spring && packsJars()
        ? `java -jar ${target}/*.jar`
        : `java -cp ${target}/classes${listed} ${shellWord(main)}`;
    return { ...common, command, build: buildCommand(true) };
  }
  // Gradle's files are in Groovy or Kotlin, so a task is known only by the class that it names.
  const [, build = ''] = projectFiles(`${module}build.gradle{,.kts}`)[0] ?? [];
  const tasks = [...build.matchAll(/\btask(?: |s\.register\S*?\(['"])(\w+)[^]*?^\}/gm)];
  const task = spring ? 'bootRun' : (tasks.find(([text]) => text.includes(main))?.[1] ?? 'run');
  const path = shellWord(`${module && `:${module.replaceAll('/', ':')}`}${task}`);
  // Under Gradle's daemon, the worker would outlive its command.
  return { ...common, command: `${tool('gradle', 'gradlew')} --no-daemon --offline -q ${path}` };
}

export const programs = ({ sources }: Code): Program[] =>
  sources
    .filter(({ root }) => inside(root, 'method_declaration').some((method) => nameOf(method) === 'main'))
    .map(programFor);

/** A jar is known by its module's name. Its arguments, such as a Spring profile, are kept where Java gets them. */
export function programOf([first = '', ...args]: string[], code: Code): Program | undefined {
  const jar = args.findIndex((word) => word.endsWith('.jar'));
  if (posix.basename(first) !== 'java' || jar < 0) return undefined;
  const all = programs(code).filter(({ command }) => command.startsWith('java '));
  const named = all.filter(({ entries }) => args[jar]!.includes(posix.basename(moduleOf(entries[0]!))));
  if (named.length !== 1) return undefined;
  return { ...named[0]!, command: [named[0]!.command, ...args.slice(jar + 1).map(shellWord)].join(' ') };
}
