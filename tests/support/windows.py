"""Ways to run skillpm as a Windows teammate would, from Linux."""

import importlib
import os
import pkgutil
import subprocess
from contextlib import ExitStack
from functools import cache
from unittest import mock

import pytest

import skillpm
from tests.support.machine import Result, windows_folders, words_of

GIT_SETTINGS = ("core.autocrlf=true", "core.fileMode=false", "core.symlinks=false")
"""What Git for Windows sets."""

# `.ci/windows` sets these.
_WINDOWS_PYTHON = os.environ.get("WINDOWS_PYTHON")
_WINE = {name: value for name, value in os.environ.items() if name.startswith("WINE")}


def check_out(machine, origin):
    """Clone as Git for Windows does: with CRLF, and no file executable."""
    settings = [f"--config={setting}" for setting in GIT_SETTINGS]
    machine.git("clone", "-q", *settings, origin.project, ".")
    machine.git("config", "--replace-all", "core.fileMode", "false")  # a clone finds this out for itself
    for name in machine.snapshot():
        (machine.project / name).chmod(0o644)
    return machine


@cache
def _modules_that_ask_for_modes():
    names = [module.name for module in pkgutil.walk_packages(skillpm.__path__, "skillpm.")]
    modules = [importlib.import_module(name) for name in names if not name.startswith("skillpm.mcp")]
    return [module for module in modules if hasattr(module, "HAS_MODES")]


def without_modes(machine, line, code=0, env=None):
    with ExitStack() as patches:
        for module in _modules_that_ask_for_modes():
            patches.enter_context(mock.patch.object(module, "HAS_MODES", False))
        patches.enter_context(mock.patch("os.chmod"))
        return machine(line, code, env=env)


def without_modes_or_git(machine, line, code=0):
    return without_modes(machine, line, code, {"PATH": ""})


def under_wine(machine, line, code=0):
    if not _WINDOWS_PYTHON:
        pytest.skip("needs Windows Python under Wine, which .ci/windows sets up")
    paths = windows_folders(machine.home) | {"SSL_CERT_FILE": machine.env["SSL_CERT_FILE"]}
    env = machine.env | _WINE | {name: f"Z:{path}" for name, path in paths.items()}
    command = ["wine", _WINDOWS_PYTHON, "-P", "-m", "skillpm", *words_of(line)]
    # All three streams are pipes: under Wine 8, Python cannot start with a Linux file in their place.
    done = subprocess.run(
        command, cwd=machine.project, env=env, input="", capture_output=True, encoding="utf-8", timeout=300
    )
    result = Result(done.returncode, done.stdout, done.stderr)
    assert result.code == code, result.text
    return result
