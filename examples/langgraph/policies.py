"""The refund policies, in pgvector. Run this file to fill the table."""

import os
import re
import zlib

from psycopg_pool import ConnectionPool

DIMENSIONS = 256
POLICIES = [
    "A late delivery earns a credit of at most 20 dollars.",
    "A damaged item earns a credit of at most 80 dollars.",
    "A wrong item earns a credit of at most 50 dollars.",
]

pool = ConnectionPool(
    os.environ["DATABASE_URL"], min_size=1, max_size=4, timeout=2, kwargs={"autocommit": True}, open=True
)


def embed(text: str) -> str:
    """Counts hashed words, so that the example needs no embedding model."""
    vector = [0] * DIMENSIONS
    for word in re.findall(r"\w{4,}", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return str(vector)


def nearest(question: str) -> str:
    with pool.connection() as connection:
        query = "select text from policies order by embedding <=> %s::vector limit 1"
        [(text,)] = connection.execute(query, [embed(question)]).fetchall()
        return str(text)


if __name__ == "__main__":
    with pool, pool.connection() as connection:
        for policy in POLICIES:
            connection.execute("insert into policies values (%s, %s::vector)", [policy, embed(policy)])
