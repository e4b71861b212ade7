"""The short soak: each kind of process is killed once. benchmarks/soak.py has the long one."""

import pytest

from support.postgres import Postgres
from support.soak import Soak


@pytest.mark.slow
def test_one_machine_on_sqlite_loses_nothing(tmp_path):
    soak = Soak(tmp_path, None, cluster=False, seed=1)
    assert soak.run(kills=3, items=6000, pause=4) > 20
    assert set(soak.kills) == {"web", "coordinator", "pool process"}


def test_a_cluster_on_postgresql_loses_nothing(postgres, tmp_path):
    # A server of its own, since it is killed.
    with Postgres() as doomed:
        soak = Soak(tmp_path, doomed, cluster=True, seed=1)
        assert soak.run(kills=6, items=6000, pause=4) > 20
    assert len(soak.kills) == 6
