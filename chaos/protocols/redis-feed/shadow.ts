import type { KeyEvent, Monitored } from './monitor.js';

/** A string is one item with no name. An item of a list is named by its value, and which of its equals it is. */
export type ItemChange = [name: string, before: string | null, after: string | null];

export type KeyChange = [key: string, typeBefore: string, typeAfter: string, items: ItemChange[]];

/** Runs a command, and compares the keys before and after. `ARGV`: the database, whether to compare, the command. */
const REPLAY = `
local function read(key)
  local kind, items = redis.call('type', key).ok, {}
  if kind == 'string' then items[''] = redis.call('get', key)
  elseif kind == 'set' then for _, member in ipairs(redis.call('smembers', key)) do items[member] = '' end
  elseif kind == 'hash' or kind == 'zset' then
    local all = kind == 'hash' and redis.call('hgetall', key) or redis.call('zrange', key, 0, -1, 'withscores')
    for at = 1, #all, 2 do items[all[at]] = all[at + 1] end
  elseif kind == 'list' then
    local seen = {}
    for _, value in ipairs(redis.call('lrange', key, 0, -1)) do
      seen[value] = (seen[value] or 0) + 1
      items[seen[value] .. ' ' .. value] = ''
    end
  elseif kind ~= 'none' then items[''] = redis.sha1hex(redis.call('dump', key)) end
  return { kind = kind, items = items }
end

redis.call('select', ARGV[1])
local before, changes = {}, {}
if ARGV[2] == 'true' then for at, key in ipairs(KEYS) do before[at] = read(key) end end
pcall(function() redis.call(unpack(ARGV, 3)) end)
-- A key expires here when the real server says that it has there.
for _, key in ipairs(KEYS) do redis.call('persist', key) end
for at, old in ipairs(before) do
  local new, items = read(KEYS[at]), {}
  for name, value in pairs(old.items) do
    if new.items[name] ~= value then items[#items + 1] = { name, value, new.items[name] or false } end
  end
  for name, value in pairs(new.items) do
    if not old.items[name] then items[#items + 1] = { name, false, value } end
  end
  changes[at] = { KEYS[at], old.kind, new.kind, items }
end
return changes`;

export interface Shadow {
  /** Gives what it changed in those keys, if `compare` is set. Replays happen in the order of these calls. */
  replay(command: Pick<Monitored, 'db' | 'words'>, keys: Buffer[], compare: boolean): Promise<KeyChange[]>;
  drop(event: KeyEvent): Promise<unknown>;
  close(): void;
}

/** Redis never tells a key's old value. So each write is run again on a second server, where nothing else writes. */
export async function openShadow(url: string): Promise<Shadow> {
  const { createClient } = await import('@redis/client');
  const client = createClient({ url, socket: { reconnectStrategy: false } }).on('error', () => {});
  await client.connect();
  const script = String(await client.scriptLoad(REPLAY));
  const replay: Shadow['replay'] = ({ db, words }, keys, compare) =>
    client.sendCommand([
      'EVALSHA',
      script,
      String(keys.length),
      ...keys,
      String(db),
      String(compare),
      ...words,
    ]);
  return {
    replay,
    drop: ({ db, key }) => replay({ db, words: [Buffer.from('DEL'), key] }, [], false),
    close: () => client.destroy(),
  };
}
