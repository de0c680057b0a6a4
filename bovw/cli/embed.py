"""`bovw embed`, which saves the vectors that `BovwClassifier.transform` gives."""

from argparse import Namespace

from bovw.classification.embedding import save_vectors, vectors_of
from bovw.classification.model_file import load_model
from bovw.cli.console import Failures
from bovw.cli.inputs import given_files
from bovw.cli.outputs import check_output
from bovw.data.folders import pictures_at
from bovw.support.archive import VECTOR_FILE_KIND
from bovw.support.errors import InputError
from bovw.support.text import counted, printable


def embed(options: Namespace) -> int:
    """Save the vectors of files and folders. The status is 1 if any picture got none."""
    model = load_model(options.model)
    failures = Failures()
    paths = pictures_at(options.paths, failures.add)
    check_output(options.output, "-o", [*given_files(options), *paths], kind=VECTOR_FILE_KIND)
    unreadable: list[InputError] = []
    try:
        rows = vectors_of(model, paths, options.jobs, unreadable.append)
        count, length = save_vectors(options.output, rows)
    finally:
        for error in unreadable:  # printed any earlier, they would garble the progress bar
            failures.add(error)
    print(printable(f"Wrote {counted(count, 'vector')} of {length:,} numbers to {options.output}"))
    return 1 if failures else 0
