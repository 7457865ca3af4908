"""Run a notebook in place, passing its progress bars on to the terminal."""

import asyncio
import os
import re
import sys
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError


class _Client(NotebookClient):
    interrupted = False
    _cleaning: asyncio.Future[None] | None = None

    async def _async_cleanup_kernel(self) -> None:
        # nbclient answers Ctrl-C by cleaning up, then trips over its own second clean-up.
        self.interrupted = self._cleaning is not None
        self._cleaning = self._cleaning or asyncio.ensure_future(super()._async_cleanup_kernel())
        await self._cleaning

    def output(self, outs: list[Any], msg: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if msg["msg_type"] == "stream" and msg["content"]["name"] == "stderr":
            print(msg["content"]["text"], end="", file=sys.stderr, flush=True)
            return None
        return super().output(outs, msg, *args, **kwargs)


def execute(path: Path, variables: dict[str, str]) -> list[str]:
    """Rewrite the notebook with fresh outputs. Returns what the drift check complained of."""
    notebook = nbformat.read(path, as_version=4)
    # With no kernel folders to search, the kernel is this very Python.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = _Client(
        notebook,
        kernel,
        timeout=None,
        record_timing=False,
        allow_error_names=["DriftError"],
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
    )
    try:
        client.execute(cwd=path.parent, env=os.environ | variables, cleanup_kc=True)
    except CellExecutionError as error:
        plain = re.sub(r"\x1b\[[\d;]*m", "", error.traceback)
        raise RuntimeError(f"{path.parent.name}/{path.name} failed.\n{plain}") from error
    finally:
        if client.interrupted:
            raise KeyboardInterrupt
    nbformat.write(notebook, path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.evalue for output in outputs if output.output_type == "error"]
