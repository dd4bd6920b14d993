/** The names under which services take an idempotency key, as a header or as a field of the body. */
export const KEY_NAME =
  /idempoten|^paypal-request-id$|^repeatability-request-id$|^client_?(request_?)?token$|^dedup/i;

/** Clients give headers as an object, as a map, as pairs, or as a flat list of names and values. */
function namesAndValues(headers: unknown): unknown[] {
  if (Array.isArray(headers)) return headers.flat();
  const isMap = headers instanceof Map || headers instanceof Headers;
  return (isMap ? [...headers] : Object.entries(headers ?? {})).flat();
}

export function keyInHeaders(headers: unknown): string | null {
  const flat = namesAndValues(headers);
  const name = flat.findIndex(
    (each, index) => index % 2 === 0 && KEY_NAME.test(String(each)) && flat[index + 1],
  );
  return name < 0 ? null : String(flat[name + 1]);
}
