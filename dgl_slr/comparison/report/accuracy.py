"""The report's first half: how the test was made, and how well each method did."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted
from dgl_slr.comparison.report import markup, words
from dgl_slr.comparison.report.known_pairs import how_linked, notes_on
from dgl_slr.comparison.report.words import percent
from dgl_slr.comparison.trial import Trial
from dgl_slr.evaluation import Split
from dgl_slr.evaluation.top_k import top_suggestions
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.predictors import Predictor

_LIST_LENGTH = 1000
_PRECISION_COLUMNS = (10, 100)
_HEADLINE_LENGTH = 100
_FEW_LINKS = 100  # With fewer hidden links, the page warns that its figures are noisy.
_LET_THROUGH = 0.05  # The ROC curve's caption reads it at this share of non-links.
_HIGHEST_BASE_RATE = 0.99
_ALL_RELATIONS = "(all)"

_HEADINGS = {
    "precision": "Precision",
    "recall": "Recall",
    "ndcg": "NDCG",
    "hits": "Hits",
    "auc": "AUC",
    "auc_known": "AUC, known pairs",
    "auc_new": "AUC, new pairs",
    "ap": "AP",
    "mrr": "MRR",
}


def accuracy_sections(trial: Trial) -> list[str]:
    """The sections as HTML. The first of the trial's models is the one that the page is about."""
    split = trial.split
    lists = {label: top_suggestions(model, split, _LIST_LENGTH) for label, model in trial.models.items()}
    main_label = next(iter(lists))
    parts = [markup.heading("In short", level=2), markup.paragraph(_headline(split, lists))]
    parts += [markup.paragraph(text) for text in _headlines_of_nodes(trial)]
    if len(split.test.pos) < _FEW_LINKS:
        parts.append(markup.paragraph("So few hidden links make every figure here a rough one.", bold=True))

    parts.append(markup.heading("How the test was made", level=2))
    facts = [
        _what_was_hidden(trial),
        _what_was_left_out(split),
        _what_was_known(split, main_label, lists[main_label]),
    ]
    parts += [markup.paragraph(fact) for fact in facts if fact]

    parts.append(markup.heading("How well hidden links are found", level=2))
    parts += _table_with_meanings(trial, lists)
    parts.append(markup.figures(_curves(trial, lists)))
    if split.train.links.kind.relational:
        parts += _relations_section(trial)
    return parts


def _headline(split: Split, lists: dict[str, pd.DataFrame]) -> str:
    main_label, *others = lists
    length = min(_HEADLINE_LENGTH, len(split.test.pos), len(lists[main_label]))
    num_right = {label: int(table["is_hidden"].head(length).sum()) for label, table in lists.items()}
    text = (
        f"We hid {counted(len(split.test.pos), 'link')} and asked for the likeliest ones. "
        f"{main_label} was right in {num_right[main_label]:,} of its first {counted(length, 'suggestion')}. "
    )
    if others:
        rival = max(others, key=num_right.__getitem__)
        text += f"{_as_best_of(rival, others)} was right in {num_right[rival]:,}. "
    return text + f"Of pairs picked at random, {percent(_hidden_share(split))} would be right."


def _headlines_of_nodes(trial: Trial) -> list[str]:
    """A paragraph for each Recall@K that was measured."""
    main_label, *others = trial.results
    texts = []
    for measure in trial.results[main_label].overall:
        name, _, k = measure.partition("@")
        if name != "recall":
            continue
        recall = {label: results.overall[measure] for label, results in trial.results.items()}
        text = (
            f"Asked for {counted(int(k), 'suggestion')} for each node, {main_label} found on average "
            f"{percent(recall[main_label])} of that node's hidden links."
        )
        if others:
            rival = max(others, key=recall.__getitem__)
            text += f" {_as_best_of(rival, others)} found {percent(recall[rival])}."
        texts.append(text)
    return texts


def _as_best_of(rival: str, others: list[str]) -> str:
    return f"The best of the other methods, {rival}," if len(others) > 1 else f"The other method, {rival},"


def _hidden_share(split: Split) -> float:
    """The share of hidden links among all pairs that could be suggested."""
    return len(split.test.pos) / split.train.links.num_candidates


def _what_was_hidden(trial: Trial) -> str:
    split = trial.split
    kind = split.train.links.kind
    what = "occurrences of links" if kind.repeating else "links"
    if kind.timed:
        text = f"Each node's latest {what} were hidden" if split.per_node else f"The latest {what} were hidden"
    else:
        text = f"Some of each node's {what} were hidden" if split.per_node else f"Some {what} were hidden"
        text += " at random"
    rivals = {
        "uniform": "random pairs without a link",
        "near": "pairs without a link that are only a few steps apart",
        "hard": "pairs without a link that were chosen to look like links",
    }
    return (
        f"{text}, and each method saw only the rest. A suggestion counts as right if it is one of the "
        f"{counted(len(split.test.pos), 'hidden link')}. "
        f"AUC and AP compare those with {len(split.test.neg):,} {rivals[trial.negatives]}."
    )


def _what_was_left_out(split: Split) -> str:
    left_out = split.test.left_out
    if not left_out:
        return ""
    num_later = left_out + len(split.test.pos)
    return (
        f"Left out of the test: {left_out:,} of the {num_later:,} later links ({percent(left_out / num_later)}), "
        "because one of their nodes had no earlier link. No figure here says how well such newcomers are predicted."
    )


def _what_was_known(split: Split, label: str, listed: pd.DataFrame) -> str:
    """How much of the test and of the main method's success is about nodes that are linked already."""
    train = split.train
    num_known = int((notes_on(train, link_numbers(train, split.test.pos)) != "").sum())
    is_known = notes_on(train, link_numbers(train, listed)) != ""
    top = is_known[:_HEADLINE_LENGTH]
    if not num_known and not top.any():
        return ""
    known, unknown = how_linked(train)
    text = (
        f"{num_known:,} of the {len(split.test.pos):,} hidden links {known}, "
        f"and so do {top.sum():,} of the first {len(top):,} suggestions of {label}."
    )
    others = listed["is_hidden"][~is_known].head(_HEADLINE_LENGTH)
    if top.any() and len(others):
        text += f" Of its first {len(others):,} suggestions that {unknown}, it was right in {others.sum():,}."
    return text


def _heading_of(measure: str) -> str:
    name, _, k = measure.partition("@")
    return f"{_HEADINGS[name]}@{k}" if k else _HEADINGS[name]


def _table_with_meanings(trial: Trial, lists: dict[str, pd.DataFrame]) -> list[str]:
    rows = {}
    for label, listed in lists.items():
        figures = trial.results[label].overall
        lengths = {k for k in _PRECISION_COLUMNS if k <= len(listed)}
        lengths |= {int(name.partition("@")[2]) for name in figures if name.startswith("precision@")}
        row = {f"precision@{k}": listed["is_hidden"].head(k).mean() for k in sorted(lengths)}
        row |= {name: value for name, value in figures.items() if name.startswith(("precision", "recall", "ndcg"))}
        rows[label] = row | {name: value for name, value in figures.items() if "@" not in name}
    table = pd.DataFrame.from_dict(rows, orient="index")

    has_relations = trial.network.links.kind.relational
    measures = {_heading_of(name): words.meaning_of(name, ranks_all_nodes=has_relations) for name in table}
    names = {label: label.partition(":")[0] for label in lists}
    methods = {label: words.METHODS[name] for label, name in names.items() if name in words.METHODS}
    return [
        markup.paragraph("Each figure is from 0 to 1, and higher is better."),
        markup.table(table.rename(columns=_heading_of).rename_axis("Method").reset_index()),
        markup.glossaries([methods, measures]),
    ]


def _curves(trial: Trial, lists: dict[str, pd.DataFrame]) -> list[markup.Figure]:
    from dgl_slr.plot import curves  # Slow to import.

    test = trial.split.test
    main_label = next(iter(lists))
    found = {label: listed["is_hidden"].to_numpy() for label, listed in lists.items()}
    precision_caption = (
        "How often a suggestion is right, as the list grows longer. A higher line is better. "
        f"{main_label} was right in {percent(found[main_label].mean())} of its first {len(found[main_label]):,}."
    )

    scores = {label: (model.predict(test.pos), model.predict(test.neg)) for label, model in trial.models.items()}
    pos, neg = scores[main_label]
    share_found = np.mean(pos > np.quantile(neg, 1 - _LET_THROUGH, method="higher"))
    roc_caption = (
        "Finding more of the hidden links means accepting more wrong pairs. A line nearer the top left is better, and "
        f"the dotted one is guessing. While accepting {percent(_LET_THROUGH)} of the pairs without a link, "
        f"{main_label} finds {percent(share_found)} of the hidden links."
    )
    figures = [(curves.precision_at_k(found), precision_caption), (curves.roc(scores), roc_caption)]
    return figures + _calibration(trial.models[main_label], main_label, trial.split, lists[main_label])


def _calibration(model: Predictor, label: str, split: Split, listed: pd.DataFrame) -> list[markup.Figure]:
    from dgl_slr.plot import curves  # Slow to import.

    try:
        base_rate = min(_hidden_share(split), _HIGHEST_BASE_RATE)
        claimed = model.probabilities(listed["score"], base_rate, relation=listed.get("relation"))
    except InputError:  # The graph is too small to calibrate on.
        return []
    is_hidden = listed["is_hidden"].to_numpy()
    length = min(_HEADLINE_LENGTH, len(listed))
    caption = (
        "Can the probabilities be trusted? They can where a diamond lies on its vertical line, which shows how far "
        f"luck could have moved the dot. Told only how many links were hidden, {label} expected to be right in "
        f"{claimed[:length].sum():,.0f} of its first {length:,} suggestions, and was in {is_hidden[:length].sum():,}."
    )
    return [(curves.calibration_by_rank(claimed, is_hidden), caption)]


def _relations_section(trial: Trial) -> list[str]:
    """The filtered figures of each method: over all hidden triples, and for each relation."""
    table = trial.figures(by_relation=True)
    table["relation"] = [_ALL_RELATIONS if pd.isna(name) else str(name) for name in table["relation"]]
    table = table.sort_values(["triples", "relation"], ascending=[False, True], kind="stable")
    headings = {"relation": "Relation", "triples": "Hidden links", "method": "Method"}
    headings |= {name: _heading_of(name) for name in table if name.startswith(("hits", "mrr"))}
    introduction = (
        "Given one end of a hidden link and its relation, each method ranks all nodes that could be the other end, "
        "apart from other true answers. Hits@10 is how often the right node is among the first ten, and MRR is the "
        "average of 1 / its rank. A tie takes the mean of its best and worst rank."
    )
    return [
        markup.heading("Each relation", level=2),
        markup.paragraph(introduction),
        markup.table(table[list(headings)].rename(columns=headings)),
    ]
