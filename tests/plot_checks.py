"""Whether the labels of a figure can be read."""

from itertools import combinations

from matplotlib.path import Path
from matplotlib.text import Text


def text_boxes(figure):
    """Each text of the first panel with its box in pixels, without any line that leads to it."""
    figure.draw_without_rendering()
    return [(text.get_text(), Text.get_window_extent(text)) for text in figure.axes[0].texts]


def overlapping_texts(figure):
    """The texts that overlap each other, or the figure's edge."""
    boxes = text_boxes(figure)
    cut_off = [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    return cut_off + [(one[0], other[0]) for one, other in combinations(boxes, 2) if one[1].overlaps(other[1])]


def crossed_texts(figure, lines):
    """The texts that any of these lines [points, 2] runs through."""
    boxes = text_boxes(figure)
    paths = [Path(figure.axes[0].transData.transform(line)) for line in lines]
    return [text for text, box in boxes if any(path.intersects_bbox(box, filled=False) for path in paths)]
