// One saga in two languages, as it was released and as a pull request changes it.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { commandIn, fixture } from './cli.ts';
import { project, tutorialProject } from './project.ts';
import { pythonEnvironment } from './python.ts';

function suite(worker, { rename, add }) {
  const steps = { book: 'cancel', ...(add && { insure: 'uninsure' }), [rename ? 'pay' : 'charge']: 'refund' };
  return `export default {
    ${worker}, workflow: 'trip', patienceMs: 8000,
    webServer: { command: 'node travel-service.mjs', urlVariable: 'TRAVEL_URL' },
    input: (trial) => [trial],
    outcome: ({ error }) => (error ? 'compensated' : 'completed'),
    steps: ${JSON.stringify(steps)},
  };`;
}

/** Each of `add`, `rename`, `args` and `key` is a change that is `flawed` or `corrected`. */
function typescript(change) {
  const { add, rename, args, key, keyless, pinned } = change;
  const insure = `{ undos.unshift(() => a.uninsure(id)); await a.insure(id); }`;
  const given = args ? '{ id, cents: 500 }' : key === 'corrected' ? 'id, 500, `v2-${id}`' : 'id, 500';
  const [before, after] = [`a.charge(${given})`, `a.pay(${given})`];
  const charge = { flawed: after, corrected: `(patched('pay') ? ${after} : ${before})` }[rename] ?? before;
  const read = {
    flawed: 'const { id, cents } = given[0];',
    corrected: "const [id, cents] = typeof given[0] === 'string' ? given : [given[0].id, given[0].cents];",
  };
  const made = { flawed: '`v2-${id}`', corrected: 'given[2] ?? `charge-${id}`' }[key] ?? '`charge-${id}`';
  return {
    'trip.suite.ts': suite(
      `workflowsPath: './workflows.ts', activities: () => import('./activities.ts')`,
      change,
    ),
    'workflows.ts': `import { patched, proxyActivities, setWorkflowOptions, sleep } from '@temporalio/workflow';
      const a = proxyActivities({ startToCloseTimeout: '1 minute', retry: { maximumAttempts: 3 } });
      ${pinned ? `setWorkflowOptions({ versioningBehavior: 'PINNED' }, trip);` : ''}
      export async function trip(id) {
        const undos = [() => a.cancel(id)];
        try {
          await a.book(id);
          ${{ flawed: insure, corrected: `if (patched('insure')) ${insure}` }[add] ?? ''}
          await sleep('1 day');
          undos.unshift(() => a.refund(id));
          await ${charge};
        } catch (error) {
          for (const undo of undos) await undo();
          throw error;
        }
      }`,
    'activities.ts': `async function post(path, key, body) {
        const response = await fetch(process.env.TRAVEL_URL + path, {
          method: 'POST', headers: { 'idempotency-key': key }, body: JSON.stringify(body) });
        if (!response.ok) throw new Error(await response.text());
      }
      export const book = (id) => post('/hotel/do/' + id, 'book');
      export const cancel = (id) => post('/hotel/undo/' + id, 'cancel');
      export const insure = (id) => post('/cover/do/' + id, 'insure');
      export const uninsure = (id) => post('/cover/undo/' + id, 'uninsure');
      export const refund = (id) => post('/card/undo/' + id, 'refund');
      function chargeCard(...given) {
        ${read[args] ?? 'const [id, cents] = given;'}
        return post('/card/do/' + ${args === 'flawed' ? '(id ?? given[0])' : 'id'}, ${keyless ? "''" : made}, { cents });
      }
      ${rename === 'flawed' ? '' : 'export const charge = chargeCard;'}
      ${rename ? 'export const pay = chargeCard;' : ''}`,
  };
}

function python(change) {
  const { add, rename, args, key, pinned } = change;
  const given = args ? '{"id": id, "cents": 500}' : key === 'corrected' ? 'id, 500, "v2-" + id' : 'id, 500';
  const charge = { flawed: '"pay"', corrected: '"pay" if workflow.patched("pay") else "charge"' }[rename];
  const insures = { flawed: 'True', corrected: 'workflow.patched("insure")' }[add] ?? 'False';
  const read = {
    flawed: 'given[0]["id"], given[0]["cents"]',
    corrected: 'given[:2] if isinstance(given[0], str) else (given[0]["id"], given[0]["cents"])',
  };
  const made = { flawed: '"v2-" + id', corrected: 'given[2] or "charge-" + id' }[key] ?? '"charge-" + id';
  const names = [rename !== 'flawed' && 'charge', rename && 'pay'].filter(Boolean);
  const version = `deployment_config=WorkerDeploymentConfig(WorkerDeploymentVersion("trips", "1"), True),`;
  return {
    'trip.suite.ts': suite(
      `workerCommand: { command: '.venv/bin/python worker.py', taskQueue: 'trips' }`,
      change,
    ),
    'worker.py': `import asyncio, json, os, urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy, VersioningBehavior, WorkerDeploymentVersion
from temporalio.worker import UnsandboxedWorkflowRunner, Worker, WorkerDeploymentConfig

def post(path, key, body=None):
    request = urllib.request.Request(os.environ["TRAVEL_URL"] + path, json.dumps(body).encode(), {"Idempotency-Key": key})
    urllib.request.urlopen(request, timeout=5).read()

def plain(name, path):
    return activity.defn(name=name)(lambda id: post(path + id, name))

def charging(name):
    def charge(first, second=None, third=None):
        given = (first, second, third)
        id, cents = ${read[args] ?? 'given[:2]'}
        post("/card/do/" + id, ${made}, {"cents": cents})
    return activity.defn(name=name)(charge)

def run(name, *args):
    return workflow.execute_activity(
        name, args=args, start_to_close_timeout=timedelta(minutes=1), retry_policy=RetryPolicy(maximum_attempts=3))

@workflow.defn(name="trip"${pinned ? ', versioning_behavior=VersioningBehavior.PINNED' : ''})
class Trip:
    @workflow.run
    async def run(self, id):
        undos = ["cancel"]
        try:
            await run("book", id)
            if ${insures}:
                undos.insert(0, "uninsure")
                await run("insure", id)
            await asyncio.sleep(86400)
            undos.insert(0, "refund")
            await run(${charge ?? '"charge"'}, ${given})
        except Exception:
            for undo in undos:
                await run(undo, id)
            raise

async def main():
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"], namespace=os.environ["TEMPORAL_NAMESPACE"])
    paths = {"book": "/hotel/do/", "cancel": "/hotel/undo/", "insure": "/cover/do/", "uninsure": "/cover/undo/", "refund": "/card/undo/"}
    activities = [plain(*each) for each in paths.items()] + [charging(name) for name in ${JSON.stringify(names)}]
    await Worker(client, task_queue="trips", workflows=[Trip], activities=activities, ${pinned ? version : ''}
        workflow_runner=UnsandboxedWorkflowRunner(), activity_executor=ThreadPoolExecutor(100)).run()

asyncio.run(main())
`,
  };
}

export const LANGUAGES = { typescript, python };

/** A repository whose `main` has the saga as `released`, and whose working tree has it as `changed`. */
export async function pullRequest(parent, language, changed, released = {}) {
  const service = readFileSync(join(tutorialProject(parent, { fixed: false }), 'travel-service.mjs'), 'utf8');
  const files = { ...LANGUAGES[language](released), 'travel-service.mjs': service };
  const folder = project(parent, { ...files, '.gitignore': 'node_modules\n.venv\nrun-*\n' });
  if (language === 'python')
    symlinkSync(await pythonEnvironment(fixture('python/requirements.txt')), join(folder, '.venv'));
  const git = async (...args) => (await execa('git', args, { cwd: folder })).stdout;
  await git('init', '--initial-branch=main');
  await git('add', '.');
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--message=Release');
  for (const [file, text] of Object.entries(LANGUAGES[language](changed)))
    writeFileSync(join(folder, file), text);
  const command = commandIn(folder);
  return {
    ...command,
    folder,
    git,
    deploy: () => command.run(['run', '--deploy-from=main', '--grep=deploy.']),
  };
}

export const CORRECTED = { add: 'corrected', rename: 'corrected', args: 'corrected' };
