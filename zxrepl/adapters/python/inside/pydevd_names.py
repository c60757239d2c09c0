"""Every private name of pydevd's that we lean on. Importing this module raises if one is missing."""

from __future__ import annotations

from typing import Any

import pydevd
from _pydev_bundle import pydev_log, pydev_monkey
from _pydevd_bundle import pydevd_comm_constants as commands
from _pydevd_bundle import pydevd_command_line_handling, pydevd_dont_trace_files
from _pydevd_bundle.pydevd_additional_thread_info import any_thread_stepping
from _pydevd_bundle.pydevd_additional_thread_info import set_additional_thread_info as thread_info
from _pydevd_bundle.pydevd_constants import EXCEPTION_TYPE_UNHANDLED, STATE_RUN, STATE_SUSPEND, get_thread_id
from _pydevd_bundle.pydevd_daemon_thread import mark_as_pydevd_daemon_thread as mark_as_debuggers
from _pydevd_bundle.pydevd_net_command import NetCommand
from _pydevd_bundle.pydevd_process_net_command_json import PyDevJsonCommandProcessor
from _pydevd_bundle.pydevd_thread_lifecycle import internal_run_thread, mark_thread_suspended, suspend_all_threads
from _pydevd_bundle.pydevd_utils import get_non_pydevd_threads as program_threads

__all__ = [
    "EXCEPTION_TYPE_UNHANDLED",
    "STATE_RUN",
    "STATE_SUSPEND",
    "NetCommand",
    "PyDevJsonCommandProcessor",
    "any_thread_stepping",
    "commands",
    "get_thread_id",
    "internal_run_thread",
    "mark_as_debuggers",
    "mark_thread_suspended",
    "program_threads",
    "pydev_log",
    "pydev_monkey",
    "pydevd",
    "pydevd_command_line_handling",
    "pydevd_dont_trace_files",
    "suspend_all_threads",
    "thread_info",
]


def _require(owner: Any, names: str) -> None:
    for name in names.split():
        getattr(owner, name)


_require(pydevd, "PYDEVD_USE_SYS_MONITORING TIMEOUT_FAST pydevd_file_utils time")
_require(pydevd, "set_global_debugger settrace_forked stoptrace")
_require(
    pydevd.PyDB,
    "connect initialize_network start_auxiliary_daemon_threads dispose_and_kill_all_pydevd_threads set_suspend "
    "do_wait_suspend notify_thread_created notify_thread_not_alive set_trace_for_frame_and_parents get_file_type "
    "disable_tracing in_project_scope handle_breakpoint_condition clear_dont_trace_start_end_patterns_caches "
    "is_attached enable_tracing get_thread_local_trace_func",
)
if pydevd.PYDEVD_USE_SYS_MONITORING:
    _require(pydevd.pydevd_sys_monitoring, "enable_code_tracing restart_events stop_monitoring update_monitor_events")
else:
    _require(pydevd, "fix_top_level_trace_and_get_trace_func")
_require(pydevd.pydevd_file_utils, "get_abs_path_real_path_and_base_from_frame map_file_to_server os_path_exists")
_require(pydev_log, "critical")
_require(pydev_monkey, "_get_python_c_args")
_require(pydevd_command_line_handling, "setup_to_argv")
_require(pydevd_dont_trace_files, "DONT_TRACE LIB_FILE")
_require(
    commands,
    "CMD_RETURN CMD_SET_BREAK CMD_SET_FUNCTION_BREAK CMD_THREAD_SUSPEND CMD_STEP_INTO CMD_STEP_INTO_MY_CODE "
    "CMD_STEP_INTO_COROUTINE CMD_STEP_OVER CMD_STEP_OVER_MY_CODE CMD_STEP_RETURN CMD_STEP_RETURN_MY_CODE",
)
_require(
    thread_info(pydevd.threading.current_thread()),
    "pydev_state pydev_step_cmd pydev_original_step_cmd pydev_step_stop step_in_initial_location "
    "conditional_breakpoint_exception update_stepping_info",
)
