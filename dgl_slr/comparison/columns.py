"""The columns of the table that `compare` returns. docs/reference/methods.md says what each means."""

# Each group maps its columns to their headings in a summary.
METRICS = {
    "auc": "AUC",
    "ap": "AP",
    "auc_known": "AUC, known pairs",
    "auc_new": "AUC, new pairs",
    "hits@1": "Hits@1",
    "hits@3": "Hits@3",
    "hits@10": "Hits@10",
    "hits@20": "Hits@20",
    "hits@50": "Hits@50",
    "hits@100": "Hits@100",
    "mrr": "MRR",
    "recall@20": "Recall@20",
    "ndcg@20": "NDCG@20",
}
COSTS = {
    "fit_s": "Fit, s",
    "preprocess_s": "Preprocess, s",
    "cold_s": "Cold, s",
    "warm_s": "Warm, s",
    "pairs_per_s": "Pairs/s",
    "peak_mb": "Peak MB",
}
DEVICE_COSTS = {
    "warm_host_s": "Warm on host, s",
    "warm_device_s": "Warm on GPU, s",
    "peak_device_mb": "Peak GPU MB",
}

_NAMES = ["graph", "method", "seed"]
_CONDITIONS = ["pairs", "device", "threads", "settings", "split", "versions", "hardware"]

# A saved run is not repeated if it agrees with the one asked for in all of these.
KEY_COLUMNS = [*_NAMES, *_CONDITIONS]

COLUMNS = [
    *_NAMES,
    "status",
    *METRICS,
    *COSTS,
    *DEVICE_COSTS,
    "timed_pairs",
    "curve",
    "by_relation",
    "nodes",
    "links",
    *_CONDITIONS,
]
