"""Debian's PostgreSQL, with the example's table. It lives in this run's own /dev/shm and network."""

import shutil
import signal
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .build import EXAMPLE
from .oracle import Corpus
from .waiting import wait_until

SHARDS = 64
URL = "jdbc:postgresql://127.0.0.1/postgres?user=postgres"
DATA = Path("/dev/shm/postgresql")


@contextmanager
def running(corpus: Corpus, log: Path) -> Iterator[None]:
    DATA.mkdir()
    shutil.chown(DATA, "postgres")
    with log.open("w") as output:
        initdb = _as_postgres("initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--no-locale")
        subprocess.run(initdb, cwd=DATA, stdout=output, stderr=output, check=True)
        postgres = _as_postgres("postgres", "-h", "127.0.0.1", "-k", "", "-F", "-N", "200")
        server = subprocess.Popen(postgres, cwd=DATA, stdout=output, stderr=output)
    try:
        wait_until("PostgreSQL to start", lambda: "ready to accept" in log.read_text())
        _psql((EXAMPLE / "schema.sql").read_text())
        text = {float(n): str(n) for n in range(256)}
        rows = (
            f"{key}\t{zlib.crc32(key.encode()) % SHARDS}\t{{{','.join(map(text.__getitem__, vector))}}}\n"
            for key, vector in corpus.rows.items()
        )
        _psql("COPY vectors FROM STDIN; ANALYZE", "".join(rows))
        yield
    finally:
        server.send_signal(signal.SIGQUIT)
        server.wait()


def reset() -> None:
    """Forgets what an earlier trial wrote, and its group."""
    _psql("DELETE FROM vectors WHERE id NOT LIKE 'row-%'; DROP TABLE IF EXISTS nuvec_roster")


def _psql(sql: str, rows: str = "") -> None:
    command = [_program("psql"), "-qX", "-h", "127.0.0.1", "-U", "postgres", "-c", "SET client_min_messages = error", "-c", sql]
    subprocess.run(command, input=rows, text=True, check=True)


def _as_postgres(program: str, *arguments: str) -> list[str]:
    user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups", "--pdeathsig=QUIT"]
    return [*user, _program(program), "-D", str(DATA), *arguments]


def _program(name: str) -> str:
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if not found:
        raise SystemExit("PostgreSQL is missing. Install Debian's package postgresql.")
    return str(found[-1])
