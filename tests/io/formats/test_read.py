import gzip
import io
import json
import sys

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from helpers import BRIDGE, dgl, named_links, pair_set, to_dgl

import dgl_slr as slr

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

NAMES = ["007", "7", "NA", "Lee, Zoë", "a&b", "=x"]
GRAPH = nx.relabel_nodes(nx.Graph((u, v, {"weight": u + v + 0.5}) for u, v in BRIDGE), dict(enumerate(NAMES)))
TABLE, MATRIX = nx.to_pandas_edgelist(GRAPH), nx.to_pandas_adjacency(GRAPH)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
            for cell in sheet[sheet.max_row]:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(path)
    return path


WRITERS = {
    "g.parquet": TABLE.to_parquet,
    "g.xlsx": lambda path: workbook(path, Edges=[["Title"], [], list(TABLE), *TABLE.to_numpy().tolist()], N=[["x"]]),
    "described.xlsx": lambda path: workbook(path, ReadMe=[["Calls"]], S=[list(TABLE), *TABLE.to_numpy().tolist()]),
    "decomposed.csv": lambda path: MATRIX.rename(columns=lambda name: name.replace("ë", "e\u0308")).to_csv(path),
    "matrix.xlsx": lambda path: workbook(path, m=[[None, *NAMES], *MATRIX.reset_index().to_numpy().tolist()]),
    "matrix.csv": MATRIX.to_csv,
    "corner.csv": lambda path: MATRIX[::-1].to_csv(path, index_label="name", sep=";", decimal=","),
    "blanks.tsv": lambda path: MATRIX.where(MATRIX > 0).to_csv(path, sep="\t"),
    "r.txt": lambda path: MATRIX.to_csv(path, sep=" ", index_label=False, quoting=2),
    "g.graphml": lambda path: nx.write_graphml(GRAPH, path),
    "igraph.graphml": lambda path: igraph.Graph.from_networkx(GRAPH, "name").write_graphml(str(path)),
    "g.gml": lambda path: nx.write_gml(GRAPH, path),
    "g.gexf": lambda path: nx.write_gexf(GRAPH, path),
    "g.net": lambda path: path.write_text(
        "*Vertices 6\n" + "".join(f'{i} "{name}"\n' for i, name in enumerate(NAMES, 1))
        + "*Edges\n" + "".join(f"{u + 1} {v + 1} {u + v + 0.5}\n" for u, v in BRIDGE), encoding="utf-8"
    ),
}  # fmt: skip


def weights(network):
    return dict(zip(map(frozenset, network.pair_labels(network.links.ends)), network.links.weight, strict=True))


@pytest.mark.parametrize("name", WRITERS)
def test_ids_and_weights_survive_every_format(name, tmp_path, write, monkeypatch):
    WRITERS[name](path := tmp_path / name)
    expected = {frozenset((u, v)): weight for u, v, weight in GRAPH.edges(data="weight")}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(path.read_bytes()))))
    windows = (
        [] if name.endswith(("xlsx", "parquet")) else [b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")]
    )
    for source in (
        path,
        "-",
        write(gzip.compress(path.read_bytes()), f"{name}.gz"),
        *(write(text, f"W{name.upper()}") for text in windows),
    ):
        assert weights(slr.read_graph(source, weight=True)) == expected


@pytest.mark.parametrize("name", ["g.mtx", "g.mat", "g.npz", "edges.npz", "g.bin", "bare.csv"])
def test_formats_with_numbered_nodes(name, tmp_path):
    path, matrix = tmp_path / name, sp.csr_matrix(nx.to_numpy_array(nx.Graph(BRIDGE)))
    {
        "g.mtx": lambda: scipy.io.mmwrite(path, matrix),
        "g.mat": lambda: scipy.io.savemat(path, {"network": matrix, "group": np.ones((6, 3))}),
        "g.npz": lambda: sp.save_npz(path, matrix),
        "edges.npz": lambda: np.savez(path, edge_index=np.array(BRIDGE).T),
        "g.bin": lambda: dgl.save_graphs(str(path), [to_dgl(nx.Graph(BRIDGE))]),
        "bare.csv": lambda: np.savetxt(path, matrix.toarray(), "%d", ","),
    }[name]()
    assert named_links(slr.read_graph(path)) == pair_set(np.array(BRIDGE) + (name == "g.mtx"))


def test_sif_has_lone_nodes_and_several_partners(write):
    network = slr.read_graph(write("a b\tpp\tc\td\nalone\n", "g.sif"))
    assert (network.labels.tolist(), network.num_links) == (["a b", "c", "d", "alone"], 2)


def test_a_workbook_s_numbers_are_ids_as_shown_and_its_sheets_are_listed(tmp_path):
    path = workbook(tmp_path / "g.xlsx", one=[["from", "to"], [7, 8.0], [7, 9]], two=[["from", "to"], [1, 2]])
    book = openpyxl.load_workbook(path)
    book["one"]["A3"].number_format = "000"
    book.save(path)
    with pytest.raises(slr.InputError, match="'one', 'two'.*sheet="):
        slr.read_graph(path)
    assert slr.read_graph(path, sheet="One").labels.tolist() == ["7", "8", "007", "9"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.graphml", "<graphml>\n<graph>\n<node id='a'>\n</graph>", "line 4"),
        ("g.gexf", "<gexf>\n<", "line 2"),
        ("g.gml", "graph [\n node [ id 1 ]\n ] ]", "line 3"),
        ("g.net", "*Vertices 2\n*Edges\n1 x\n", "line 3"),
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 2\n1 9\n", "(?i)line 4"),
        ("g.sif", "a pp b\na b\n", "line 2"),
        ("g.csv", ",a,b,c\na,0,1,1\nb,1,0,oops\nc,1,1,0\n", "line 3 has the weight oops"),
        ("g.csv", ",x,y,c\nx,0,1,1\ny,1,0,1\nz,1,1,0\n", "'z' labels a row or a column but not both"),
        *((f"g.{suffix}", "a,b\n", "cannot be read as") for suffix in ("xlsx", "parquet", "mat", "npz", "bin")),
        ("g.json", "{}", 'needs a list called "links"'),
    ],
)
def test_a_broken_file_names_the_line_or_the_cause(write, name, content, message):
    with pytest.raises(slr.InputError, match=message):
        slr.read_graph(write(content, name))


def test_the_summary_says_what_was_read(write):
    network = slr.read_graph(write("from,to,calls,note\na,b,1,x\nb,a,2,x\nb,c,1,x\nc,c,1,x\n"), weight="calls")
    assert network.summary == (
        "Read 3 nodes and 2 weighted links from the columns 'from' and 'to', with weights from 'calls': "
        "merged 1 repeated edge (line 3); dropped 1 self-loop (line 5); the column 'note' was not used."
    )


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet", "t.graphml"])
def test_written_links_read_back(name, tmp_path):
    slr.write_table(TABLE.rename(columns={"weight": "score"}), tmp_path / name)
    assert weights(slr.read_graph(tmp_path / name, weight="score")) == weights(slr.as_network(GRAPH, weight=True))
    with pytest.raises(slr.InputError, match="the formats are"):
        slr.write_table(TABLE, tmp_path / "t.xlsx")


def test_real_files(data_folder):
    for name, expected in json.loads((data_folder / "files" / "expected.json").read_text()).items():
        network = slr.read_graph(data_folder / "files" / name, **expected.get("options", {}))
        assert (network.num_nodes, network.num_links) == (expected["nodes"], expected["links"]), name
    with pytest.raises(slr.InputError, match="source=.*'Official Symbol Interactor A'"):
        slr.read_graph(data_folder / "files" / "biogrid_tab3.txt")
    assert "Valjean" in slr.read_graph(data_folder / "files" / "Les Miserables.gexf").labels


def column(write, cells, **options):
    links = slr.read_graph(
        write("from;to;x\n" + "".join(f"{i};{i + 1};{cell}\n" for i, cell in enumerate(cells))), **options
    ).links
    return links.weight.tolist() if "weight" in options else links.ends[:, 0].tolist()


@pytest.mark.parametrize(
    "cells", [("1200.5", "2"), ("1200,5", "2"), ("1.200,5", "2"), ("1,200.5", "2.0"), ("1 200,5", "200%")]
)
def test_weights_in_any_spelling(write, cells):
    assert column(write, cells, weight="x") == [1200.5, 2]


@pytest.mark.parametrize(
    "cells",
    [
        ("2020-02-01", "2020-01-13 10:00", "2021-01-02T00:00:00+01:00"),
        ("01/02/2020", "13/01/2020", "02/01/2021"),
        ("2/1/2020", "1/13/2020 9:00 PM", "1/2/2021"),
        ("01.02.20", "13.01.20", "02.01.21"),
        ("1 Feb 2020", "January 13, 2020", "2-Jan-2021"),
        ("2020/02/01", "2020/01/13", "2021/01/02"),
        ("01.2020", "12.2019", "02.2021"),
        ("1650-02-01", "1650-01-01", "2000-01-01"),
        ("100", "99", "1e3"),
    ],
)
def test_times_in_any_spelling(write, cells):
    assert column(write, cells, time="x") == [1, 0, 2]


@pytest.mark.parametrize(
    ("cells", "option", "message"),
    [
        (("1,200", "2"), "weight", "line 2 .* decimals or thousands"),
        (("950", "1.200"), "weight", "line 3 .* decimals or thousands"),
        (("20/01/15", "19/12/30"), "time", "or year comes first"),
        (("5-Dec", "6-Dec"), "time", "line 2"),
        (("1", ""), "weight", "line 3 has no weight"),
        (("01/02/2020", "02/01/2020"), "time", "line 2 .* day or month"),
        (("13/01/2020", "14/01/2020", "01/15/2020"), "time", "line 4"),
        (("2020-01-01", "2020-01-02", "soon"), "time", "line 4 has the time 'soon'"),
    ],
)
def test_doubtful_values_are_refused(write, cells, option, message):
    with pytest.raises(slr.InputError, match=message):
        column(write, cells, **{option: "x"})


@pytest.mark.parametrize(
    ("name", "content", "links"),
    [
        ("index.csv", ",user,item\n0,1,7\n1,2,7\n", [("1", "7"), ("2", "7")]),
        ("headed.csv", "w,x,y\n0,1,0\n1,0,1\n0,1,0\n", [("w", "x"), ("x", "y")]),
        ("g.sif", "# made by hand\nPARTICIPANT_A TYPE PARTICIPANT_B\na pp b\n", [("a", "b")]),
        ("g.net", "*Vertices 3\n*Edges\n1 2 3\n2 3\n", [(1, 2), (2, 3)]),
    ],
)
def test_tables_that_look_like_others(write, name, content, links):
    assert named_links(slr.read_graph(write(content, name))) == pair_set(links)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("drug,target,source\nasp,COX1,Bank\nasp,COX2,Atlas\n", "which columns"),
        ("0,1,0,0\n1,0,0,1\n0,0,1,1\n0,1,1,0\n1,0,0,0\n0,0,0,1\n", "matrix"),
        ('source,target\n"A,b\nb,c\n"B,d\nd,e\n', "quote opened on line 2"),
        ("a,b\nb,c\nSource: Smith,2020\n", "footer"),
    ],
)
def test_tables_that_could_be_misread(write, content, message):
    with pytest.raises(slr.InputError, match=message):
        slr.read_graph(write(content))


def test_weights_and_directions_in_arrays_and_sections(write, tmp_path):
    expected = weights(slr.as_network(GRAPH, weight=True))
    MATRIX.to_parquet(tmp_path / "m.parquet")
    assert (
        weights(slr.as_network(MATRIX, weight=True))
        == weights(slr.read_graph(tmp_path / "m.parquet", weight=True))
        == expected
    )
    np.savez(tmp_path / "a.npz", edge_index=[[0, 1, 2], [1, 2, 3]], edge_weight=[1, 2, 3], num_nodes=5)
    np.savez(tmp_path / "b.npz", edges=[[0, 1, 1], [1, 2, 2], [2, 3, 3], [3, 3, 1]])
    assert [slr.read_graph(tmp_path / name, weight=True).links.weight.tolist() for name in ("a.npz", "b.npz")] == [
        [1, 2, 3]
    ] * 2
    mixed = slr.read_graph(write("*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", "g.net"), directed=True)
    assert sorted(mixed.links.ends.tolist()) == [[0, 1], [1, 2], [2, 1]]


def test_a_weighted_matrix_with_odd_labels_is_no_edge_list(write):
    body = "\nann,0,1.5,2,0\nbob,1.5,0,0,3\ncy,2,0,0,1\ndee,0,3,1,0\n"
    capitals, plain = (
        slr.read_graph(write(head + body), weight=True) for head in (",ANN,BOB,CY,DEE", ",ann,bob,cy,dee")
    )
    assert weights(capitals) == weights(plain)
    with pytest.raises(slr.InputError, match="'dee' labels a row or a column but not both"):
        slr.read_graph(write(",ann,bob,cy,dea" + body))
    with pytest.raises(slr.InputError, match='format="matrix"'):
        slr.read_graph(write(",w,x,y,z" + body))


def test_binary_ids_are_written_as_python_shows_them(tmp_path):
    slr.write_table(pd.DataFrame({"source": [b"\xff", None], "target": [b"a", "=b"]}), tmp_path / "links.csv")
    assert (tmp_path / "links.csv").read_text() == "source,target\nb'\\xff',b'a'\n,'=b\n"
