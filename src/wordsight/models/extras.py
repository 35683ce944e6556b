"""PyTorch comes with an extra. Whether it is there is found out without importing it."""

from importlib.util import find_spec

from wordsight.errors import UsageError, install_command


def has_pytorch() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def need_pytorch(user: str) -> None:
    if not has_pytorch():
        raise UsageError(f"{user} needs PyTorch: run {install_command('torch')}")
