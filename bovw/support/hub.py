"""Files from Hugging Face: downloaded once, and then read with no connection."""

from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from bovw.support.errors import InputError


def hub_file(repository: str, name: str, advice: str) -> Path:
    """A repository's file in the local cache. `advice` says how to do without the hub."""
    try:
        held = try_to_load_from_cache(repository, name)
        return Path(held if isinstance(held, str) else hf_hub_download(repository, name))
    except Exception as error:  # the hub, its HTTP client and the disk each have their own
        raise InputError(
            f"Cannot get {name} of {repository} from Hugging Face ({type(error).__name__}); check "
            f"the name and the connection, or {advice}."
        ) from error
