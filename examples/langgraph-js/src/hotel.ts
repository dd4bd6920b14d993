export async function send(method: 'POST' | 'DELETE', path: string, idempotencyKey = ''): Promise<void> {
  const response = await fetch(process.env.HOTEL_URL + path, {
    method,
    headers: { 'idempotency-key': idempotencyKey },
    signal: AbortSignal.timeout(2000),
  });
  await response.text();
  if (!response.ok) throw new Error(`The hotel answered ${response.status}`);
}
