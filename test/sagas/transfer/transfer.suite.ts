import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import pg from 'pg';
import { defineSuite } from 'saga-chaos/harness';

const openPool = (connectionString) =>
  new pg.Pool({ connectionString, max: 3, query_timeout: 2000, connectionTimeoutMillis: 2000 }).on(
    'error',
    () => {},
  );

function activities({ config }) {
  const pool = openPool(process.env.DATABASE_URL);
  const post = (step, cents) => async (id) => {
    const key = process.env.FLAWED && step === 'debit' ? randomUUID() : step;
    await pool.query(
      'insert into postings (id, key, step, cents) values ($1, $2, $3, $4) on conflict do nothing',
      [id, key, step, cents],
    );
  };
  const reverse = (step) => async (id) => {
    await pool.query(
      `insert into postings (id, key, step, cents, reversal)
       select id, 'reverse ' || step, step, -cents, true from postings where id = $1 and step = $2 and not reversal
       on conflict do nothing`,
      [id, step],
    );
  };
  return {
    ...{
      debit: post('debit', -500),
      credit: post('credit', 500),
      reverseDebit: reverse('debit'),
      reverseCredit: reverse('credit'),
    },
    // A protocol of its own, over plain TCP.
    screen: (id) =>
      new Promise((resolve, reject) => {
        const socket = connect(config.port, '127.0.0.1').setTimeout(2000, () => socket.destroy());
        socket
          .on('data', () => (resolve(), socket.end()))
          .on('error', reject)
          .on('close', () => reject(new Error('no answer')));
        socket.write(id);
      }),
  };
}

export default defineSuite({
  workflowsPath: 'workflows.ts',
  workflow: 'transfer',
  activities,
  // Brief, the deadline falls inside the back-off of a long outage, and well clear of one retry.
  inputs: { small: { args: (trial) => [trial, process.env.BRIEF ? '25s' : '1 hour'], outcome: 'completed' } },
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: { debit: 'reverseDebit', credit: 'reverseCredit' },
  reads: ['screen'],
  postgres: true,
  async setup({ databaseUrl }) {
    const pool = new pg.Pool({ connectionString: databaseUrl }).on('error', () => {});
    await pool.query(
      'create table postings (n serial, id text, key text, step text, cents int, reversal bool default false, unique (id, key))',
    );
    const screening = createServer((socket) =>
      socket.on('data', () => socket.write('clear')).on('error', () => {}),
    );
    await once(screening.listen(0, '127.0.0.1'), 'listening');
    const { port } = screening.address();
    const postings = async (id) =>
      (await pool.query('select * from postings where id = $1 order by n', [id])).rows;
    return {
      postings,
      config: { port },
      proxies: { screening: `127.0.0.1:${port}` },
      close: () => pool.end(),
    };
  },
  effects: async (trial, { postings }) =>
    (await postings(trial)).map(({ step, reversal }) => ({ step, type: reversal ? 'undone' : 'done' })),
  invariants: {
    async 'money is conserved'({ trial, world }) {
      assert.equal(
        (await world.postings(trial)).reduce((sum, { cents }) => sum + cents, 0),
        0,
      );
    },
  },
});
