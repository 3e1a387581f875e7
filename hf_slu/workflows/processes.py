"""Joining the other processes that `accelerate launch` started."""

import atexit
import logging
from datetime import timedelta
from functools import cache

import torch
from accelerate import PartialState
from accelerate.utils import parse_flag_from_env

from hf_slu.progress import console

# A process may wait this long for another to read its share of a large corpus.
_PATIENCE = timedelta(hours=6)


@cache
def join_processes() -> PartialState:
    """Join the process group, if there is one. Only the main process reports progress."""
    # Unless it is told that they are on the CPU, Accelerate lets each launched process think itself alone.
    on_cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available()
    on_cpu |= torch.backends.mps.is_available()  # Apple's GPUs have no CTC loss.
    state = PartialState(cpu=on_cpu, timeout=_PATIENCE)
    atexit.register(state.destroy_process_group)  # An open group can abort the interpreter's exit.
    if not state.is_main_process:
        console.quiet = True
        logging.getLogger("hf_slu").setLevel(logging.ERROR)
    return state
