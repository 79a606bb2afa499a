"""The `dgl-slr` command.

Each command has a file of its name, and `main.py` lists them. They share `options.py`, `console.py`, `files.py`,
`models.py` and `startup.py`. A command imports the library inside its function, so that `--help` loads neither torch
nor pandas.
"""
