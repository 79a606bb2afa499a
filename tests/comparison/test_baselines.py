import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dgl_slr as slr
from dgl_slr.cli.main import main
from dgl_slr.comparison.baselines import baselines_for
from dgl_slr.graph.links import Links

ENDS = np.array([(0, 2), (1, 2)])


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        (Links(3, ENDS), "popularity resource-allocation katz"),
        (Links(10**5, ENDS, directed=True, time=np.ones(2)), "recent-activity popularity resource-allocation"),
        (Links(3, ENDS, directed=True), "popularity resource-allocation ease katz"),
        (Links(3, ENDS, count=np.array([1, 2])), "recent-activity popularity resource-allocation katz"),
        (Links(10**5, ENDS, side=np.arange(10**5) > 1), "popularity ease"),
        (Links(10**5, ENDS, side=np.arange(10**5) % 2 == 0), "popularity"),
        (Links(3, ENDS, relation=np.arange(2)), "typed-paths complex"),
    ],
)
def test_baselines_follow_the_kind_and_the_size(links, expected):
    assert baselines_for(links) == expected.split()


def test_the_command_measures_each_node_s_list(write, capsys):
    def run(options):
        with pytest.raises(SystemExit, match="0"):
            main(f"evaluate {path} --bipartite --methods ease,popularity --per-node --test 2 {options}".split())
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    path = write("user,event\n" + "".join(f"{u},{v}\n" for u, v in nx.davis_southern_women_graph().edges))
    split = slr.split_links(slr.read_graph(path, bipartite=True), val=0, test=2, per_node=True)
    expected = slr.evaluation.evaluate_nodes(slr.make_predictor("ease").fit(split.train), split, k=3)
    assert run("-k 3 --top 5")["recall@3"][0] == round(expected["recall@3"].mean(), 4)
    assert list(run(""))[-2:] == ["recall@20", "ndcg@20"]
    by_node = run("-k 3 --by-node").query("method == 'ease'").drop(columns="method")
    pd.testing.assert_frame_equal(by_node, expected.round(4), check_dtype=False)
