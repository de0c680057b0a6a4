"""Downloading Caltech101 (Fei-Fei, Fergus and Perona; CC BY 4.0) into the user's cache folder."""

import logging
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

lazy import pooch
lazy import requests

from bovw.data.folders import CALTECH_FOLDER
from bovw.support.disk_cache import cache_folder
from bovw.support.errors import InputError
from bovw.support.progress import Advance, stage

URL = "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip"
SHA256 = "331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91"
MEGABYTES = 137
_TAR_IN_ZIP = f"caltech-101/{CALTECH_FOLDER}.tar.gz"


def fetch_caltech101() -> Path:
    """The folder of Caltech101's classes, downloaded and checked on the first call."""
    target = cache_folder() / CALTECH_FOLDER
    if target.is_dir():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # The folder gets its name only once it is whole.
        with TemporaryDirectory(dir=target.parent, prefix=".download-") as scratch:
            _unpack(_download(Path(scratch)), Path(scratch))
            (Path(scratch) / CALTECH_FOLDER).rename(target)
    except (OSError, ValueError) as error:
        if not target.is_dir():  # a second run may have finished first
            raise InputError(
                f"Could not download Caltech101: {_reason(error)}. Try again; or get {URL} "
                f"yourself, unpack it and the {CALTECH_FOLDER}.tar.gz inside, and give that folder "
                "as data_path or --data-path; or run with --demo, which needs no data."
            ) from None
    return target


def _download(folder: Path) -> Path:
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with stage("Downloading Caltech101 (MB)", MEGABYTES) as advance:
            downloader = pooch.HTTPDownloader(_ProgressBar(advance), chunk_size=2**16, timeout=30)
            file = pooch.retrieve(URL, SHA256, "caltech-101.zip", folder, downloader=downloader)
            return Path(file)
    finally:
        logger.setLevel(level)


class _ProgressBar:
    """A progress bar as pooch expects one, which reports whole megabytes to our own display."""

    def __init__(self, advance: Advance) -> None:
        self.advance = advance
        self.received = 0

    def update(self, count: int) -> None:
        before = self.received
        self.received = min(before + count, MEGABYTES * 10**6)
        self.advance(self.received // 10**6 - before // 10**6)

    def reset(self) -> None:
        pass

    def close(self) -> None:
        pass


def _unpack(archive: Path, folder: Path) -> None:
    with (
        stage("Unpacking Caltech101"),
        zipfile.ZipFile(archive) as outer,
        tarfile.open(fileobj=outer.open(_TAR_IN_ZIP), mode="r|gz") as inner,
    ):
        inner.extractall(folder, filter="data")


def _reason(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the connection failed or was cut"
    if isinstance(error, OSError):
        return f"{cache_folder()} cannot be written ({error.strerror}; BOVW_CACHE names another)"
    return "what arrived is not the data set (its checksum differs)"
