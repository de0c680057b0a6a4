"""Loading a pretrained network with transformers, and reading the features inside it.

The network is called a backbone, and is never trained here. It is a chain of blocks, and the output
of a block is called a hidden state. A vision transformer's state is a list of vectors, called
tokens: one for each patch of the image, and a class token that sums up the whole image.

This module needs PyTorch.
"""

import hashlib
import inspect
import json
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel
from transformers.utils import logging

from bovw.support.devices import chosen_device, default_device, one_at_a_time
from bovw.support.errors import InputError
from bovw.support.hub import hub_file
from bovw.support.parallel import thread_pools
from bovw.support.progress import stage

#: The files of a backbone's folder or repository.
_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
_loading = threading.Lock()


class Backbone:
    """A vision transformer (ViT), or a convolutional network such as a ResNet.

    Get one from the function `backbone`, which avoids loading the same network twice.
    """

    def __init__(self, folder: Path, precision: str) -> None:
        #: The SHA-256 of the weights.
        self.digest = _sha256(folder / "model.safetensors")
        preprocessor = json.loads((folder / "preprocessor_config.json").read_text("utf-8"))
        #: The mean (3,) and deviation (3,) that normalise the network's input, in 8-bit levels.
        self.mean = 255 * np.float32(preprocessor["image_mean"])
        self.deviation = 255 * np.float32(preprocessor["image_std"])
        #: The mean and deviation as text. A saved model records it, to notice if they change.
        self.levels = f"{preprocessor['image_mean']} and {preprocessor['image_std']}"
        self.network = _read_network(folder)
        self.device = _move_to_device(self.network, precision)
        #: The length of each block's features.
        self.widths = _block_widths(self.network.config)
        self._forward_options = _forward_options(self.network)

    def features(self, image: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Run the network on an RGB image (H, W, 3).

        Returns, for each block, a summary (d,) of the image and a feature map (rows, columns, d).
        """
        states = self._hidden_states(image)
        if states[0].ndim == 3:  # a convolutional network's state is (d, rows, columns)
            return [(state.mean(axis=(1, 2)), state.transpose(1, 2, 0)) for state in states]
        # A transformer's state is (tokens, d). The class token is first, and the patches are last.
        rows, columns = np.floor_divide(image.shape[:2], self.network.config.patch_size)
        return [(state[0], state[-rows * columns :].reshape(rows, columns, -1)) for state in states]

    def _hidden_states(self, image: np.ndarray) -> list[np.ndarray]:
        """The output of each block, computed on this thread alone."""
        pixels = torch.from_numpy((image - self.mean) / self.deviation).permute(2, 0, 1)[None]
        # A thread's first call into PyTorch resets its number of OpenMP threads. Make that call
        # now, or it would undo the limit of 1 below.
        torch.get_num_threads()
        # Apple's GPU, "mps", cannot be used by two threads at once.
        lock = one_at_a_time if self.device.type == "mps" else nullcontext()
        with lock, torch.inference_mode(), thread_pools().limit(limits=1, user_api="openmp"):
            output = self.network(
                pixels.to(self.device), output_hidden_states=True, **self._forward_options
            )
            # `hidden_states` starts with the first block's input, which is left out. Its last entry
            # lacks the network's final normalisation, so `last_hidden_state` replaces that entry.
            batches = [*output.hidden_states[1:-1], output.last_hidden_state]
            return [batch[0].cpu().numpy() for batch in batches]


def backbone(name: str, precision: str) -> Backbone:
    """Load the network in a folder or a Hugging Face repository, unless it is loaded already."""
    folder = Path(name).expanduser()
    with _loading:
        if not folder.is_dir():
            if folder.is_absolute() or name.startswith((".", "~")):
                raise InputError(f"The backbone's folder {name} does not exist; check the path.")
            folder = _downloaded(name)
        for file in _FILES:
            if not (folder / file).is_file():
                raise InputError(f"The backbone's folder {name} lacks {file}; add it.")
        changed = max((folder / file).stat().st_mtime_ns for file in _FILES)
        return _loaded(folder, precision, changed, default_device())


@lru_cache(maxsize=8)
def _downloaded(repository: str) -> Path:
    """The folder in Hugging Face's cache that has this repository's files."""
    advice = (
        "give a folder that exists: as backbone to train, or in BOVW_BACKBONE for a saved model"
    )
    with stage("Finding the backbone"):
        files = [hub_file(repository, name, advice) for name in _FILES]
    return files[-1].parent


@lru_cache(maxsize=2)
def _loaded(folder: Path, precision: str, _changed: int, _device: str) -> Backbone:
    """Load a backbone. The last two arguments only tell the cache when to load it again."""
    try:
        with stage("Loading the backbone"), torch.random.fork_rng(devices=[]):
            return Backbone(folder, precision)
    except InputError, ImportError, MemoryError:
        raise
    except Exception as error:  # transformers and safetensors raise many kinds of error
        raise InputError(
            f"{folder} is damaged, or is not a vision network that transformers knows "
            f"({type(error).__name__}); try backbone=facebook/dinov2-small."
        ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_network(folder: Path) -> Any:
    """Build the network, without running any code from its folder, and check that it is usable."""
    with _quietly():
        network, report = AutoModel.from_pretrained(
            folder,
            output_loading_info=True,
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
        )
        # transformers would fill missing weights with noise. Only the pooler's may be missing:
        # it is a ViT's last layer, whose output is not used here.
        missing = [key for key in report["missing_keys"] if not key.startswith("pooler.")]
        if missing:
            raise InputError(f"{folder} lacks weights such as {missing[0]}; download it again.")
        if not _is_vit_or_resnet(network):
            raise InputError(
                f"{folder} is not a plain ViT or ResNet; try backbone=facebook/dinov2-small."
            )
        return network.float().eval()


def _is_vit_or_resnet(network: Any) -> bool:
    config = network.config
    takes_pixels = network.main_input_name == "pixel_values"
    has_blocks = hasattr(config, "hidden_sizes") or hasattr(config, "num_hidden_layers")
    has_windows = hasattr(config, "window_size")  # like Swin, whose grid of tokens changes size
    return takes_pixels and has_blocks and not has_windows


def _block_widths(config: Any) -> list[int]:
    """The length of each block's features. A ResNet lists them, and a ViT's are all the same."""
    if getattr(config, "hidden_sizes", None):
        return config.hidden_sizes
    return [config.hidden_size] * config.num_hidden_layers


def _forward_options(network: Any) -> dict[str, bool]:
    """The keywords that let the network take another size of image than it was trained on."""
    if "interpolate_pos_encoding" in inspect.signature(network.forward).parameters:
        return {"interpolate_pos_encoding": True}
    return {}


def _move_to_device(network: torch.nn.Module, precision: str) -> torch.device:
    """Move the network to the default device, and return that. Only a CPU runs it in int8."""
    with one_at_a_time:
        device = chosen_device("auto")
        network.to(device)
    if precision == "int8" and device.type == "cpu":
        if _has_int8():
            _quantise(network)
        else:
            warnings.warn("This PyTorch cannot run int8, so float32 is used.", stacklevel=1)
    return device


def _quantise(network: torch.nn.Module) -> None:
    """Round the linear layers' weights to int8, with a scale for each row."""
    # torch.ao is deprecated, but PyTorch's other int8 products are private, and none is faster.
    with _quietly():
        by_row = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        torch.ao.quantization.quantize_dynamic(network, by_row, inplace=True)


def _has_int8() -> bool:
    """Whether a small layer runs in int8. Some builds of PyTorch have no int8 engine."""
    trial = torch.nn.Sequential(torch.nn.Linear(16, 16))
    try:
        _quantise(trial)
        with _quietly():
            trial(torch.ones(1, 16))
    except Exception:  # a missing engine, operator or module each fail in their own way
        return False
    return True


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence warnings, and the logs and progress bars of transformers, inside this block."""
    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
