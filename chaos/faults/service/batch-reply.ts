// How a reply reports on the entries of a batch, and how it would report one that failed.
import type { ReplyWords } from '../../core/fault-settings.js';
import { isRecord } from '../../core/garbage.js';
import { leavesOf } from '../../protocols/http/body-data.js';
import { ID_FIELD } from '../../protocols/http/made-ids.js';
import { casedLike, fieldsIn, namesStatus, type Fields } from './documents.js';

type Field = ReturnType<typeof fieldsIn>[0];

export interface Report {
  /** An empty list or map of the entries that failed. */
  failures?: Field;
  /** A list with one element for each entry. */
  results?: Field;
  /** The counts and flags that say that none failed. */
  totals: Field[];
}

/** The entry that fails, with one that went through, whose result shows what a result looks like. */
export interface Failing {
  entry: unknown;
  index: number;
  other: unknown;
  /** The name of the request's list. */
  list: string;
}

const FAILURES = /fail|error|reject|unprocessed/i;
const SUCCESSES = /succe|accept|^ok$|^processed|created|inserted|sent|written/i;
const MESSAGE = 'A temporary error. Send this entry again.';

const valueOf = ({ holder, name }: Field): unknown => holder[name];
const isEmpty = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && Object.keys(value).length === 0;

function isVerdict(field: Field): boolean {
  const value = valueOf(field);
  if (namesStatus(field.name)) return typeof value === 'string' || typeof value === 'number';
  return SUCCESSES.test(field.name) ? value === true : FAILURES.test(field.name) && !value;
}

const hasVerdicts = (results: Field): boolean =>
  (valueOf(results) as unknown[]).every((each) => fieldsIn(each).some(isVerdict));

/** `wrapped` holds the reply's document, which may itself be the list. Nothing if it could not report a failure. */
export function reportIn(wrapped: Fields, count: number, { field }: ReplyWords): Report | undefined {
  const fields = fieldsIn(wrapped);
  const failures = fields.find(
    (each) => (field ? each.name === field : FAILURES.test(each.name)) && isEmpty(valueOf(each)),
  );
  const lists = fields.filter(
    (each) => (valueOf(each) as unknown[] | null)?.length === count && Array.isArray(valueOf(each)),
  );
  const results = lists.find(hasVerdicts) ?? lists[0];
  const totals = fields.filter(
    (each) => FAILURES.test(each.name) && (valueOf(each) === 0 || valueOf(each) === false),
  );
  const hasRecords = results !== undefined && (valueOf(results) as unknown[]).every(isRecord);
  const reports = failures ?? (hasRecords && (totals.length > 0 || hasVerdicts(results)));
  return reports ? { failures, results, totals } : undefined;
}

/** The failing entry's value at the place where the other entry has this one. */
function counterpart(value: unknown, { entry, other }: Failing): unknown {
  const [path] = leavesOf(other).find(([, each]) => each === String(value)) ?? [];
  return path?.reduce((inner, name) => (inner as Fields | undefined)?.[name], entry);
}

/** A result like the other entry's, less what the service made of that. */
function failedResult(result: Fields, failing: Failing, words: ReplyWords): Fields {
  const own = Object.entries(result).flatMap(([name, value]): [string, unknown][] => {
    if (isRecord(value)) return [[name, failedResult(value, failing, words)]];
    if (/^index$/i.test(name)) return [[name, failing.index]];
    if (!isVerdict({ holder: result, name, path: [] })) return [[name, counterpart(value, failing)]];
    if (typeof value === 'boolean') return [[name, !value]];
    if (!namesStatus(name)) return [[name, Array.isArray(value) ? [MESSAGE] : MESSAGE]];
    return [[name, typeof value === 'number' ? 503 : (words.failed ?? casedLike(String(value), 'failed'))]];
  });
  const isCapitalised = /^[A-Z]/.test(Object.keys(result)[0] ?? '');
  const reason = isCapitalised
    ? {
        Code: 'InternalFailure',
        Message: MESSAGE,
        ErrorCode: 'InternalFailure',
        ErrorMessage: MESSAGE,
        SenderFault: false,
      }
    : { error: MESSAGE };
  return { ...reason, ...Object.fromEntries(own.filter(([, value]) => value !== undefined)) };
}

/** The entry as the list of failures would have it. With nothing to go by, it has all that may tell which one it is. */
function listing({ failures, results }: Report, failing: Failing, words: ReplyWords): unknown {
  const { entry, index } = failing;
  const { listed = /unprocessed/i.test(failures!.name) ? 'entry' : undefined } = words;
  if (listed) return listed === 'index' ? index : listed === 'entry' ? entry : (entry as Fields)[listed];
  const [result] = results ? (valueOf(results) as unknown[]) : [];
  if (isRecord(result))
    return { ...(isRecord(entry) && entry), index, ...failedResult(result, failing, words) };
  return counterpart(result, failing) ?? (isRecord(entry) ? { ...entry, index, error: MESSAGE } : entry);
}

/** Changes the report on a batch that lacked the entry into one on the whole batch. */
export function reportFailure(report: Report, failing: Failing, words: ReplyWords): void {
  const { failures, results, totals } = report;
  const { entry, index, list } = failing;
  const all = results ? (valueOf(results) as unknown[]) : [];
  if (failures) {
    const [listed, holder] = [listing(report, failing, words), valueOf(failures) as Fields];
    const id = leavesOf(entry).find(([path]) => ID_FIELD.test(path.at(-1) ?? 'id'))?.[1];
    if (Array.isArray(holder)) holder.push(listed);
    else if (/unprocessed/i.test(failures.name)) holder[list] = [listed];
    else holder[id ?? index] = MESSAGE;
  }
  for (const each of all) if (isRecord(each) && Number(each.index) >= index) (each.index as number)++;
  if (results && (!failures || (hasVerdicts(results) && !SUCCESSES.test(results.name))))
    all.splice(index, 0, failedResult(all[0] as Fields, failing, words));
  for (const total of totals) total.holder[total.name] = valueOf(total) === 0 ? 1 : true;
}

/** One report from those on two parts of a batch. */
export function joined(first: unknown, second: unknown, name = ''): unknown {
  if (Array.isArray(first) && Array.isArray(second)) return [first, second].flat();
  if (
    typeof first === 'number' &&
    typeof second === 'number' &&
    (SUCCESSES.test(name) || /count|total/i.test(name))
  )
    return first + second;
  if (!isRecord(first) || !isRecord(second)) return first;
  return Object.fromEntries(
    Object.entries(first).map(([key, each]) => [key, joined(each, second[key], key)]),
  );
}
