"""Live tables and Redis tables."""

import os
from functools import partial
from unittest import mock

from bench import data, lookups, peers
from bench.harness import Bench, Case, Contender, execute
from bench.results import Result, count
from tests.cli.redis_server import RedisServer


def fill(bench: Bench, reference: data.Table, table: str) -> str:
    execute(bench.command("build", reference, "--key", "key", "-o", table))
    return table


def live(share: int, bench: Bench) -> Result:
    size = bench.rows // share
    orders, reference = data.orders(bench.rows, size), data.reference(size)
    table = fill(bench, reference, f"live:{bench.scratch / 'table.live'}")
    return bench.race(
        f"{count(bench.rows)} rows against a live table of {count(size)}",
        bench.larder(*lookups.arguments(orders, table)),
        peers.joiners(orders, peers.Join(reference)),
        target=2,
    )


def redis(share: int, bench: Bench) -> Result:
    """With fewer rows than other cases, because the peer is slow."""
    rows = bench.rows // 20
    size = rows // share
    orders, reference = data.orders(rows, size), data.reference(size)
    with RedisServer() as server, mock.patch.dict(os.environ, server.env):
        peer = [data.program("bench_redis_rows"), server.port]
        execute([*peer, "load"], piped=reference.path)
        return bench.race(
            f"{count(rows)} rows against {count(size)} in Redis on loopback",
            bench.larder(*lookups.arguments(orders, fill(bench, reference, server.location("reference")))),
            [Contender("One request for each row, in C", partial(execute, [*peer, "find"], piped=orders.path))],
            target=20,
        )


CASES: dict[str, Case] = {
    "live-repeated": partial(live, 100),
    "live-wide": partial(live, 2),
    "redis-repeated": partial(redis, 50),
    "redis-wide": partial(redis, 1),
}
