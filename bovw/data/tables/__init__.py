"""Reading the classes and splits of pictures from a CSV table. Start with `label_table.py`.

docs/labels.md has the rules as a table. A table that they allow to be read in two ways is refused.
"""
