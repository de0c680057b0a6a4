"""Fetching files from Hugging Face. Each is downloaded once, and then read with no connection."""

from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from bovw.support.errors import InputError

#: The default pretrained networks are fixed at these commits. Otherwise a later upload could change
#: results, or no longer fit a saved model. Any other repository is read at its latest commit.
REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet34.a1_in1k": "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}


def hub_file(repository: str, name: str, advice: str) -> Path:
    """The local path of a repository's file, which is downloaded if need be.

    If the download fails, the error's message ends with `advice` on how to do without it.
    """
    revision = REVISIONS.get(repository)
    try:
        cached = try_to_load_from_cache(repository, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, name, revision=revision))
    except ImportError:  # huggingface_hub is not installed, which is no failed download
        raise
    except Exception as error:  # the hub, its HTTP client and the disk raise different kinds
        raise InputError(
            f"Cannot get {name} of {repository} from Hugging Face ({type(error).__name__}); check "
            f"the name and the connection, or {advice}."
        ) from error
