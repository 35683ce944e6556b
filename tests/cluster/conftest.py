"""A test marked `isolated` runs in namespaces of its own: only loopback, and only its processes."""

import os
import shutil
import subprocess
import sys

import pytest

INSIDE = "WORDSIGHT_TEST_ISOLATED"
UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
AS_ROOT = ["--map-root-user"] if sys.platform == "linux" and os.geteuid() else []
WITH_LOOPBACK = [*UNSHARE, *AS_ROOT, "sh", "-c", 'ip link set lo up && "$@"', "sh"]


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    marker = pyfuncitem.get_closest_marker("isolated")
    if not marker or os.environ.get(INSIDE):
        return None
    if not shutil.which("unshare") or subprocess.run([*WITH_LOOPBACK, "true"]).returncode:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs unshare, ip and the right to make namespaces")

    from wordsight.models.hub import find_checkpoint

    for model in marker.args:  # there is no network inside
        find_checkpoint(model)
    inner = subprocess.run(
        [
            *WITH_LOOPBACK,
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "no:cacheprovider",
            pyfuncitem.nodeid,
        ],
        cwd=pyfuncitem.config.rootpath,
        env=os.environ | {INSIDE: "1", "HF_HUB_OFFLINE": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert inner.returncode == 0 and "1 passed" in inner.stdout, inner.stdout
    return True
