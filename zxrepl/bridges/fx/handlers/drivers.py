"""Driver hosts, which `ffx` lists."""

import json
import re
import time
from typing import Any

from zxrepl.bridges.fx.backend import Backend, Unsuccessful
from zxrepl.bridges.fx.handlers import handles
from zxrepl.bridges.fx.requests import Request
from zxrepl.dap.framing import Json

_WAIT_SECONDS = 60
_ASK_AGAIN_SECONDS = 1
# Drivers that may carry the link to the device, or reset it when they stall.
_SENSITIVE = re.compile(r"usb|hci|dwc|cdc|ndis|adb|net|eth|mmc|uart|serial|watchdog|timer", re.IGNORECASE)


@handles("driver-list")
def driver_list(backend: Backend, request: Request) -> Json:
    attached = [each.koid for each in backend.processes()]
    hosts, output = _hosts()
    wanted = (request.filter or request.target or "").lower()
    listed = [each | {"attached": each["host_koid"] in attached} for each in hosts]
    found = [each for each in listed if any(wanted in name.lower() for name in _names(each))]
    return {"driver_hosts": found, "output": output}


def _names(host: Json) -> list[str]:
    return [str(host["host_koid"]), host["host_name"], *host["drivers"], *host["devices"]]


def _hosts() -> tuple[list[Json], str]:
    """Those that can be made out in what `ffx` says, and all that it says."""
    from zxrepl.bridges.fx.tools import ffx_output

    host_text = ffx_output("--machine", "json", "driver", "host", "list")
    try:
        node_text = ffx_output("--machine", "json", "driver", "node", "list")
    except Unsuccessful as failure:
        node_text = str(failure)
    nodes, hosts = _records(node_text, "moniker"), []
    for each in _records(host_text, "koid"):
        drivers = [str(driver) for driver in each.get("drivers") or []]
        sensitive = [driver for driver in drivers if _SENSITIVE.search(driver.rpartition("/")[2])]
        hosts.append(
            {
                "host_koid": each["koid"],
                "host_name": str(each.get("name") or ""),
                "drivers": drivers,
                "devices": [str(node["moniker"]) for node in nodes if node.get("owner") in drivers],
                "colocated": len(drivers) > 1,
                "transport_hazard": bool(sensitive),
                "transport_sensitive": sensitive,
            }
        )
    return hosts, host_text + node_text


def _records(text: str, key: str) -> list[Json]:
    try:
        listed: Any = json.loads(text)
    except ValueError:
        return []
    return [each for each in listed if isinstance(each, dict) and key in each] if isinstance(listed, list) else []


def find_host(request: Request) -> Json:
    """The host of `--driver` or `--node`. A whole name wins over a part of one."""
    wanted, kind = (request.driver, "drivers") if request.driver else (request.node, "devices")
    give_up = time.monotonic() + (_WAIT_SECONDS if request.wait else 0)
    while True:
        hosts, _ = _hosts()
        whole = [host for host in hosts for name in host[kind] if wanted in _spellings(name)]
        found = whole or [host for host in hosts if any(wanted.lower() in name.lower() for name in host[kind])]
        if len(koids := sorted({host["host_koid"] for host in found})) > 1:
            raise Unsuccessful(f"Several driver hosts have {wanted}: {koids}. Attach to one by its KOID.")
        if found:
            return found[0]
        if time.monotonic() >= give_up:
            raise Unsuccessful(f"No driver host has {wanted}. `driver-list` lists them.")
        time.sleep(_ASK_AGAIN_SECONDS)


def _spellings(name: str) -> tuple[str, ...]:
    last = name.rpartition("/")[2]
    return name, last, last.removesuffix(".cm")


def describe_attachment(host: Json, *, weak: bool) -> Json:
    sensitive = ", ".join(_spellings(name)[-1] for name in host["transport_sensitive"])
    warning = f"This host runs {sensitive}. Stopping it, which looking at a thread does too, may cut off the device."
    return {
        "driver_host_koid": host["host_koid"],
        "attach_mode": "weak" if weak else "strong",
        "transport_hazard": host["transport_hazard"],
        "hazard_warning": warning if sensitive else None,
    }
