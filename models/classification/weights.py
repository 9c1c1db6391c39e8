"""Pretrained weights, fetched once from Hugging Face at pinned revisions."""

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

SOURCES = {
    "dinov2-small": ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
    "dinov2-base": ("facebook/dinov2-base", "f9e44c814b77203eaa57a6bdbbd535f21ede1415"),
    "inception-v3": ("timm/inception_v3.tv_in1k", "393d84cc85c467d8fbc0dc81a65c04e87a32572c"),
    "vgg16": ("timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"),
}


class WeightsUnavailable(RuntimeError):
    """The weights are not on this machine and could not be downloaded."""


def weights_file(name: str) -> str:
    """A file that is already in the cache is used without asking the network."""
    repository, revision = SOURCES[name]
    try:
        return hf_hub_download(repository, "model.safetensors", revision=revision)
    except Exception as error:  # the hub's and its HTTP library's errors share no other base
        raise WeightsUnavailable(
            f"The weights of {name} are not on this machine, and downloading {repository} from Hugging Face "
            f"failed ({type(error).__name__}). Run `mesoforge fetch-weights {name}` where there is a "
            "network, copy the folder that it prints to this machine, and point HF_HUB_CACHE at it."
        ) from error


def load_weights(name: str) -> dict[str, np.ndarray]:
    return load_file(weights_file(name))
