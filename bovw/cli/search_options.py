"""The options of `bovw index` and `bovw search`."""

import argparse

from bovw.cli import arguments
from bovw.search.settings import DEFAULT_TOP


def index_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `bovw index` to its parser."""
    parser.set_defaults(handler=("index", "index"))
    parser.add_argument(
        "paths", type=arguments.path, nargs="+", metavar="PATH", help="folders or pictures"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.path,
        required=True,
        metavar="INDEX",
        help="the file to write or change, such as covers.index",
    )
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--add", action="store_true", help="add the pictures to an existing INDEX")
    change.add_argument("--remove", action="store_true", help="remove the pictures from INDEX")
    arguments.json_option(parser)
    arguments.jobs_option(parser)


def search_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `bovw search` to its parser."""
    parser.set_defaults(handler=("search", "search"))
    parser.add_argument("index", type=arguments.path, metavar="INDEX", help="from `bovw index`")
    parser.add_argument(
        "paths", type=arguments.path, nargs="*", metavar="PATH", help="photos or folders"
    )
    parser.add_argument(
        "--top",
        "-k",
        type=arguments.whole_number(1),
        default=DEFAULT_TOP,
        metavar="K",
        help=f"most matches for each photo (default: {DEFAULT_TOP})",
    )
    parser.add_argument(
        "-i",
        "--images",
        type=arguments.path,
        metavar="DIR",
        help="draw each photo beside its best match here, or each group of duplicates",
    )
    parser.add_argument(
        "--duplicates",
        action="store_true",
        help="instead, list the groups of indexed pictures that are copies of each other",
    )
    arguments.csv_or_json_option(parser)
    arguments.jobs_option(parser)
