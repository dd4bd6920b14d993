// Puts Confluent's Kafka client into node_modules, for `test:nightly`, `order-kafka` and the soak.
// Its install script fetches a binary from GitHub, and fails where only registries can be reached. As a devDependency
// it would fail every `npm install` there, so it is built here, once, against conda-forge's librdkafka.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { condaForge } from '../dist/chaos/servers/conda-forge.js';
import { installOnce } from '../dist/chaos/servers/install.js';

const [NAME, VERSION, LIBRDKAFKA] = ['@confluentinc/kafka-javascript', '1.11.1', '2.14.1'];
const PATH = join('node_modules', NAME);
/** The last version that the library refuses, and the first that it takes. Tests run them on the same native part. */
const OLDER = ['1.6.0', '1.7.0'];

async function build(prefix) {
  console.error(`Building ${NAME} ${VERSION} in ${prefix}`);
  const library = join(prefix, 'librdkafka');
  mkdirSync(prefix);
  await condaForge(`librdkafka=${LIBRDKAFKA}`).install(library);
  const aliases = OLDER.map((version) => `kafka-${version}@npm:${NAME}@${version}`);
  await execa('npm', ['install', '--ignore-scripts', '--prefix', prefix, `${NAME}@${VERSION}`, ...aliases]);
  const env = {
    BUILD_LIBRDKAFKA: '0',
    CXXFLAGS: `-w -O0 -I${join(library, 'include', 'librdkafka')}`,
    LDFLAGS: `-L${join(library, 'lib')} -Wl,-rpath,${join(library, 'lib')}`,
  };
  // With Node's own headers, node-gyp downloads none. npm brings node-gyp.
  const gyp = `node-gyp rebuild --jobs 2 --nodedir "${dirname(dirname(process.execPath))}"`;
  await execa('npm', ['exec', '--call', gyp], { cwd: join(prefix, PATH), env });
  for (const version of OLDER)
    symlinkSync(join('..', NAME, 'build'), join(prefix, 'node_modules', `kafka-${version}`, 'build'));
}

const prefix = await installOnce(
  `kafka-client-${[VERSION, ...OLDER, LIBRDKAFKA].join('-')}-abi${process.versions.modules}`,
  build,
);
rmSync(PATH, { recursive: true, force: true });
mkdirSync(dirname(PATH), { recursive: true });
symlinkSync(join(prefix, PATH), PATH);
