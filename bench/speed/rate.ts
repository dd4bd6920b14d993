export const AT_ONCE = 16;

/** Sagas a second, after enough of them to warm the processes up. */
export async function rateOf(count: number, runSagas: (count: number) => Promise<unknown>): Promise<number> {
  await runSagas(2 * AT_ONCE);
  const startedAt = performance.now();
  await runSagas(count);
  return (1000 * count) / (performance.now() - startedAt);
}
