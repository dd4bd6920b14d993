// A stand-in for the hotel and the bank. It honours idempotency keys, and can list what it did for a stay.
import { createServer } from 'node:http';

const ledger = [];

createServer(({ method, url, headers }, response) => {
  const [, thing, stay] = url.split('/');
  const rows = ledger.filter((row) => row.stay === stay);
  if (method === 'GET') return response.end(JSON.stringify(rows));

  const key = headers['idempotency-key'];
  const earlier = rows.filter((row) => row.thing === thing);
  const undone = earlier.some(({ type }) => type !== 'done');
  // A request can arrive after its own undo.
  if (method === 'POST' && undone) return response.writeHead(410).end('already undone');
  if (method === 'POST' && !earlier.some((row) => row.key === key))
    ledger.push({ stay, thing, type: 'done', key });
  if (method === 'DELETE' && !undone) {
    ledger.push(...earlier.map((row) => ({ ...row, type: 'undone' })));
    if (earlier.length === 0) ledger.push({ stay, thing, type: 'nothing-to-undo' });
  }
  response.end('ok');
}).listen(process.env.PORT, '127.0.0.1');
