import { join } from 'node:path';
import { execa } from 'execa';
import { condaForge } from '../../dist/chaos/servers/conda-forge.js';
import { installOnce } from '../../dist/chaos/servers/install.js';
import { startServer } from '../../dist/chaos/servers/server.js';

const NAME = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const [PYTORCH, TRANSFORMERS] = ['2.14.1', '5.27.1'];

async function install(prefix) {
  await condaForge(`pytorch-cpu=${PYTORCH}`).install(prefix);
  const python = (...args) =>
    execa(join(prefix, 'bin/python'), args, { env: { HF_HOME: join(prefix, 'hub') } });
  await python('-m', 'ensurepip');
  await python('-m', 'pip', 'install', `transformers[serving]==${TRANSFORMERS}`, 'requests', 'pillow');
  const files = "['config.json', 'generation_config.json', '*token*', 'model.safetensors']";
  await python(
    '-c',
    `import huggingface_hub as hub; hub.snapshot_download('${NAME}', allow_patterns=${files})`,
  );
}

/** A real model that runs on a CPU, kept in the servers' cache. Returns the variables that name it. */
export async function startSmallModel(host) {
  const prefix = await installOnce(`test-model-${PYTORCH}-${TRANSFORMERS}`, install);
  const port = await startServer(host, {
    name: 'Model',
    launch: (port) => ({
      command: join(prefix, 'bin/transformers'),
      args: ['serve', NAME, '--host=127.0.0.1', `--port=${port}`, '--device=cpu', '--dtype=float32'],
      env: { HOME: host.logFolder, HF_HOME: join(prefix, 'hub'), HF_HUB_OFFLINE: '1' },
    }),
    probe: (port) => fetch(`http://127.0.0.1:${port}/health`),
  });
  return { MODEL_URL: `http://127.0.0.1:${port}/v1`, MODEL_NAME: NAME };
}
