/** With no strings, comments or quotes. */
function bare(text: string): string {
  return text.replace(/'(?:[^']|'')*'|--.*|\/\*[^]*?\*\/|"/g, '').toLowerCase();
}

/** The verb and the first table or function: `insert orders.steps`. Values never show. */
export function sqlCallName(statement: string): string {
  const text = bare(statement);
  const verb = /[a-z]+/.exec(text)?.[0] ?? 'query';
  const table =
    /\b(?:into|from|update)\s+([\w.]+)/.exec(text)?.[1] ?? /^\s*select\s+([\w.]+)\(/.exec(text)?.[1];
  return table ? `${verb} ${table}` : verb;
}

export interface Statement {
  /** Of a transaction. `chain` ends one and begins the next. */
  control?: 'begin' | 'commit' | 'chain' | 'rollback';
  /** `rows`: its tag says how many it changed. `unknown`: nothing in its reply tells whether it did. */
  changes?: 'rows' | 'unknown';
}

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const WRITING_VERBS = words('call do execute truncate refresh notify create alter drop grant revoke');

/** SQL's keywords and common functions of Postgres's own. Any other name before a bracket is a function that may write. */
const HARMLESS =
  words(`with recursive select from where and or not in on as by join using exists any all some values over filter
  group having limit offset union except intersect distinct case when then else between like ilike is lateral
  materialized row array cast extract coalesce nullif greatest least count sum min max avg bool_and bool_or every
  row_number rank dense_rank lag lead now clock_timestamp date date_trunc date_part age lower upper length trim
  concat substring replace round floor ceil abs random md5 unnest generate_series string_agg row_to_json version
  nextval currval lastval set_config hashtext gen_random_uuid numeric decimal varchar char timestamp interval
  make_interval current_setting current_schema current_database`);
const HARMLESS_FAMILIES =
  /^(pg_(?!notify)|jsonb?_|array_|to_(jsonb?|char|date|timestamp|regclass|ts\w+)$|regexp_|txid_)/;

function callsFunction(text: string): boolean {
  // An alias or a WITH query can have a list of columns.
  const names = text.replace(/\bas \w+ ?\(|\w+ ?\([\w, ]*\) as (?=\()/g, '(').matchAll(/\b([a-z_]\w*) ?\(/g);
  return [...names].some(([, name]) => !HARMLESS.has(name!) && !HARMLESS_FAMILIES.test(name!));
}

function read(text: string): Statement {
  const verb = /[a-z]+/.exec(text)![0];
  if (verb === 'begin' || verb === 'start') return { control: 'begin' };
  if (verb === 'commit' || verb === 'end')
    return { control: text.includes('and chain') ? 'chain' : 'commit' };
  if (verb === 'rollback' || verb === 'abort')
    return /\bto\b|and chain/.test(text) ? {} : { control: 'rollback' };
  if (WRITING_VERBS.has(verb)) return { changes: 'unknown' };
  if (verb === 'copy') return /^copy [^(]+(\([^)]*\) ?)?from\b/.test(text) ? { changes: 'rows' } : {};
  if (/\b(insert into|delete from|merge into)\b|\bupdate\b.*\bset\b/.test(text)) return { changes: 'rows' };
  return /^(select|with|values)$/.test(verb) && callsFunction(text) ? { changes: 'unknown' } : {};
}

/** What each statement in a text can do. */
export function readStatements(text: string): Statement[] {
  return bare(text.replace(/'(?:[^']|'')*'|(\$[a-z_]*\$)[^]*?\1/gi, ''))
    .replace(/\s+/g, ' ')
    .split(';')
    .flatMap((each) => (/[a-z]/.test(each) ? read(each.trim()) : []));
}
