import pandas as pd

import dgl_slr as slr


def test_the_graphs_own_columns_come_before_one_called_source():
    table = pd.DataFrame({"drug": ["aspirin", "codeine"], "target": ["COX1", "OPRM1"], "source": "DrugBank"})
    network = slr.as_network(table[["drug", "target"]])
    assert network.pair_numbers(table).tolist() == network.links.ends.tolist()


def test_source_and_target_are_found_in_any_letter_case():
    network = slr.as_network([("a", "b")], directed=True)
    assert network.pair_numbers(pd.DataFrame({"Target": ["b"], "Source": ["a"]})).tolist() == [[0, 1]]


def test_a_graph_that_was_read_backwards_understands_its_own_tables(tmp_path):
    path = tmp_path / "links.csv"
    path.write_text("source,target\na,b\nb,c\n")
    network = slr.read_graph(path, source="target", target="source", directed=True)
    assert network.pair_numbers(network.link_table(network.links.ends)).tolist() == network.links.ends.tolist()
