import numpy as np
import pytest

from lfsr_cli.training.stock import Stock


def test_workers_share_out_the_stock_and_a_step_finds_the_same_in_it_after_a_resume():
    made = []

    def make(side, random):
        made.append(random.random())
        return made[-1]

    def drawn(stock, step):
        return stock.draw(make, 8, step, np.random.default_rng(step))

    workers = [Stock((0,), 8) for _ in range(8)]
    captures = [drawn(workers[step % 8], step) for step in range(4000)]
    assert len(made) == len(set(made)) == pytest.approx(1000, rel=0.15)
    assert [drawn(Stock((0,), 8), step) for step in range(3000, 3020)] == captures[3000:3020]
