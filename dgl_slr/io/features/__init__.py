"""Node features from a table keyed by id.

`read.py` reads a file, `rows.py` finds the node of each row, and `schema.py` turns the columns into numbers.
`terms.py` takes lists and free text apart for it.
"""
