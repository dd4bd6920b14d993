// A call's name is part of a point, so it has to be the same in every trial.

/** Numbers, UUIDs, hashes and tokens such as `ch_3Nq8x`; not words such as `v1` or `oauth2`. */
function looksLikeId(segment: string): boolean {
  return /(^|[-_])\d+$/.test(segment) || (segment.length >= 6 && /\d.*\d|\d[a-z]{2}/i.test(segment));
}

export function httpCallName(method: string, path: string, trial: string): string {
  const segments = path.split('?')[0]!.split('/');
  return `${method} ${segments.map((part) => (part.includes(trial) || looksLikeId(part) ? ':id' : part)).join('/')}`;
}

/** The text of what pg's `query` was given. */
export function statementText(query: unknown): string {
  return typeof query === 'string' ? query : ((query as { text?: string }).text ?? '');
}

/** The verb and the first table or function: `insert orders.steps`. Values never show. */
export function sqlCallName(statement: string): string {
  const text = statement.replace(/'(?:[^']|'')*'|--.*|\/\*[^]*?\*\/|"/g, '').toLowerCase();
  const verb = /[a-z]+/.exec(text)?.[0] ?? 'query';
  const table =
    /\b(?:into|from|update)\s+([\w.]+)/.exec(text)?.[1] ?? /^\s*select\s+([\w.]+)\(/.exec(text)?.[1];
  return table ? `${verb} ${table}` : verb;
}

/** Whether a statement can make a change final. */
export function commits(name: string, inTransaction: boolean): boolean {
  return inTransaction ? /^(commit|end)$/.test(name) : /^(insert|update|delete|merge|with|call)\b/.test(name);
}
