import { sql, type Kysely } from 'kysely';

const PAGE = 50_000;

export interface Judgement {
  survived: number;
  /** Applied, and then taken from the producer by a failover or a restore. */
  'applied and taken back': number;
  /** Each of these has to be 0. */
  wrong: Record<string, number>;
}

/** From the producer's own rows and the consumer's alone, and from none of the library's. */
export async function judge(producer: Kysely<unknown>, consumer: Kysely<unknown>): Promise<Judgement> {
  await sql`create table survived (number integer)`.execute(consumer);
  for (let after: number | undefined = 0; after !== undefined;) {
    const page: { rows: { number: number }[] } = await sql<{ number: number }>`
      select number from committed where number > ${after} order by number limit ${PAGE}`.execute(producer);
    const numbers = page.rows.map(({ number }) => number);
    await sql`insert into survived select unnest(${numbers}::integer[])`.execute(consumer);
    after = numbers.at(-1);
  }

  const { rows } = await sql<{ survived: number; taken: number }>`
    with firsts as (select subject, number, min(position) as position, count(*) as times from applied group by 1, 2),
      ordered as (select number < lag(number) over (partition by subject order by position) as late from firsts)
    select (select count(*) from survived)::int as survived,
      (select count(*) from firsts left join survived s using (number) where s.number is null)::int as taken,
      (select count(*) from survived left join firsts using (number) where times is null)::int as lost,
      (select count(*) from firsts where times > 1)::int as "applied twice",
      (select count(*) from ordered where late)::int as "out of order",
      (select count(*) from firsts where number < 0)::int as "applied but rolled back"`.execute(consumer);
  const { survived, taken, ...wrong } = rows[0]!;
  return { survived, 'applied and taken back': taken, wrong };
}
