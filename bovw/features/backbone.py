"""A frozen network from transformers, as maps of local features. It needs PyTorch."""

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

_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
_loading = threading.Lock()


class Backbone:
    """A vision transformer, or a convolutional network such as a ResNet."""

    def __init__(self, folder: Path, precision: str) -> None:
        with (folder / "model.safetensors").open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        facts = json.loads((folder / "preprocessor_config.json").read_text("utf-8"))
        self.mean, self.deviation = (
            255 * np.float32(facts[n]) for n in ("image_mean", "image_std")
        )
        self.levels = f"{facts['image_mean']} and {facts['image_std']}"
        with _quietly():
            self.network = _network(folder)
        with one_at_a_time:
            self.device = chosen_device("auto")
            self.network.to(self.device)
        if precision == "int8" and self.device.type == "cpu":
            if _has_int8():
                _quantise(self.network)
            else:
                warnings.warn("This PyTorch cannot run int8, so float32 is used.", stacklevel=1)
        config, asks = self.network.config, inspect.signature(self.network.forward).parameters
        #: The length of each block's features.
        self.widths = (
            getattr(config, "hidden_sizes", None) or [config.hidden_size] * config.num_hidden_layers
        )
        self.options = {name: True for name in ["interpolate_pos_encoding"] if name in asks}

    def features(self, image: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each block, its summary (d,) and its map (rows, columns, d) of an RGB picture."""
        pixels = torch.from_numpy((image - self.mean) / self.deviation).permute(2, 0, 1)[None]
        # PyTorch sets a thread's count on first use, which would undo the limit.
        torch.get_num_threads()
        turn = one_at_a_time if self.device.type == "mps" else nullcontext()
        with turn, torch.inference_mode(), thread_pools().limit(limits=1, user_api="openmp"):
            output = self.network(pixels.to(self.device), output_hidden_states=True, **self.options)
            # The first state is the embedding, and the last lacks the final normalisation.
            states = [
                state[0].cpu().numpy()
                for state in (*output.hidden_states[1:-1], output.last_hidden_state)
            ]
        if states[0].ndim == 3:
            return [(state.mean(axis=(1, 2)), state.transpose(1, 2, 0)) for state in states]
        rows, columns = np.floor_divide(image.shape[:2], self.network.config.patch_size)
        return [(state[0], state[-rows * columns :].reshape(rows, columns, -1)) for state in states]


def backbone(name: str, precision: str) -> Backbone:
    """The network in a folder or a Hugging Face repository. It is loaded once."""
    folder = Path(name).expanduser()
    with _loading:
        if not folder.is_dir():
            if folder.is_absolute() or name.startswith((".", "~")):
                raise InputError(f"The backbone's folder {name} does not exist; check the path.")
            folder = _downloaded(name)
        if missing := [file for file in _FILES if not (folder / file).is_file()]:
            raise InputError(f"The backbone's folder {name} lacks {missing[0]}; add it.")
        changed = max((folder / file).stat().st_mtime_ns for file in _FILES)
        return _loaded(folder, precision, changed, default_device())


@lru_cache(maxsize=8)
def _downloaded(repository: str) -> Path:
    advice = (
        "give a folder that exists: as backbone to train, or in BOVW_BACKBONE for a saved model"
    )
    with stage("Finding the backbone"):
        return [hub_file(repository, name, advice) for name in _FILES][-1].parent


@lru_cache(maxsize=2)
def _loaded(folder: Path, precision: str, _changed: int, _device: str) -> Backbone:
    """The last two arguments only tell the cache when to load it again."""
    try:
        with stage("Loading the backbone"), torch.random.fork_rng(devices=[]):
            return Backbone(folder, precision)
    except InputError, ImportError, MemoryError:
        raise
    except Exception as error:  # transformers and safetensors report a misfit in many ways
        raise InputError(
            f"{folder} is damaged, or is not a vision network that transformers knows "
            f"({type(error).__name__}); try backbone=facebook/dinov2-small."
        ) from error


def _network(folder: Path) -> Any:
    safely: dict[str, Any] = {
        "use_safetensors": True,
        "trust_remote_code": False,
        "local_files_only": True,
    }
    network, report = AutoModel.from_pretrained(folder, output_loading_info=True, **safely)
    # transformers fills missing weights with noise. A ViT's pooler is never used.
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise InputError(f"{folder} lacks weights such as {missing[0]}; download it again.")
    is_plain = hasattr(network.config, "hidden_sizes") or hasattr(
        network.config, "num_hidden_layers"
    )
    if (
        network.main_input_name != "pixel_values"
        or not is_plain
        or hasattr(network.config, "window_size")
    ):
        raise InputError(
            f"{folder} is not a plain ViT or ResNet; try backbone=facebook/dinov2-small."
        )
    return network.float().eval()


def _quantise(network: torch.nn.Module) -> None:
    """Round the linear layers' weights to int8, with a scale for each row."""
    # torch.ao is deprecated, but PyTorch's other int8 products are private, and none is faster.
    with _quietly():
        by_row = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        torch.ao.quantization.quantize_dynamic(network, by_row, inplace=True)


def _has_int8() -> bool:
    """Whether a small layer runs in int8. Some builds have no engine for it."""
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
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
