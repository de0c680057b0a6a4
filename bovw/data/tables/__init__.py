"""Reading the classes and splits of pictures from a CSV table. Start with `label_table.py`.

docs/labels.md has the rules as a table. Where they leave two readings, it is an error.
"""
