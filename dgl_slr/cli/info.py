"""`dgl-slr info`: what is installed, or what a file holds."""

import platform
from importlib.util import find_spec
from typing import Annotated

import typer

import dgl_slr as slr
from dgl_slr.cli import options

_NUM_IDS_SHOWN = 5


@options.with_reading
def info(
    reading: options.Reading,
    path: Annotated[str | None, typer.Argument(help="A saved model, a graph file or a data set.")] = None,
) -> None:
    """Show versions, devices, methods and data sets, or describe a model or a graph."""
    facts = _file_facts(path, reading) if path else _installation_facts()
    for name, value in facts.items():
        print(f"{name + ':':12} {value}")


def _installation_facts() -> dict[str, object]:
    import torch

    from dgl_slr._dgl import import_dgl
    from dgl_slr.comparison.provenance import library_versions
    from dgl_slr.methods.registry import method_names

    if find_spec("dgl"):
        import_dgl()  # A DGL that is installed but broken is reported as an error.
    devices = [f"cpu ({torch.get_num_threads()} threads)"]
    devices += [f"cuda:{index} ({torch.cuda.get_device_name(index)})" for index in range(torch.cuda.device_count())]
    return {
        "dgl_slr": slr.__version__,
        "python": platform.python_version(),
        **library_versions(),
        "devices": ", ".join(devices),
        "methods": ", ".join(method_names()),
        "data sets": ", ".join(slr.datasets.NAMES),
    }


def _file_facts(path: str, reading: options.Reading) -> dict[str, object]:
    from dgl_slr.cli import files
    from dgl_slr.graph.triple_ids import known_relations
    from dgl_slr.predictors.storage import is_model_file

    facts: dict[str, object] = {}
    if is_model_file(path):
        model = slr.load(path)
        facts["model"] = model
        network = model.network
    else:
        network = files.read_network(path, reading)
    links = network.links
    if links.kind.relational:
        facts["relations"] = known_relations(network)
    if network.has_typed_labels:
        facts["node types"] = ", ".join(network.node_types)
    return facts | {
        "nodes": network.num_nodes,
        "links": network.num_links,
        "kind": links.kind,
        "components": links.component.max(initial=-1) + 1,
        "degree": f"mean {links.degree.mean():.1f}, largest {links.degree.max()}",
        "first ids": ", ".join(map(repr, network.ids[:_NUM_IDS_SHOWN].tolist())),
    }
