"""Fetching files from Hugging Face. Each is downloaded once, and then read with no connection."""

from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from bovw.support.errors import InputError

#: The commits of the default backbones, so that a later upload cannot change results or orphan a
#: saved model. Any other repository gives its latest.
REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/resnet34.a1_in1k": "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
}


def hub_file(repository: str, name: str, advice: str) -> Path:
    """The local path of a repository's file, which is downloaded if need be.

    `advice` ends the error if that fails, and says how to do without the hub.
    """
    revision = REVISIONS.get(repository)
    try:
        cached = try_to_load_from_cache(repository, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, name, revision=revision))
    except ImportError:  # the library is missing, which has its own advice
        raise
    except Exception as error:  # the hub, its HTTP client and the disk each have their own
        raise InputError(
            f"Cannot get {name} of {repository} from Hugging Face ({type(error).__name__}); check "
            f"the name and the connection, or {advice}."
        ) from error
