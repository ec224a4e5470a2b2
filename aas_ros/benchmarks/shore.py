"""The shore page on a 1 km lake: four hours at 100 regions, and 20 minutes at 2,500 (--runs sets the minutes)."""

import asyncio
import json
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import numpy as np
import shapely

from aas_ros.benchmarks.common import Figure, Options
from aas_ros.benchmarks.shore_rig import Rig, open_browser, set_screen
from aas_ros.ros.launching.installation import require_ros
from aas_ros.settings import parse
from aas_ros.shore.server import UPDATE_SECONDS
from aas_ros.sim.world import World

CASES = {100: 240, 20: 20}  # minutes, by the size of a region in metres
PACKET_BYTES = 2 * 52  # TCP/IP headers of a packet and of its acknowledgement
CHANGES, FRAMES = 20, 30
# Each calls its last argument with the result.
SHOWN = """const [text, done] = arguments;
    const look = () => $("title").textContent === text
        ? setTimeout(() => done(Date.now() / 1000)) : requestAnimationFrame(look);
    requestAnimationFrame(look);"""
PANNED = """const [frames, done] = arguments, began = performance.now();
    const pan = left => {
        if (!left) return done((performance.now() - began) / frames);
        moveView(1.02, [200, 300], [202, 301]);
        requestAnimationFrame(() => pan(left - 1));
    };
    pan(frames);"""


def run(options: Options) -> list[Figure]:
    """The page's size, traffic and delay."""
    require_ros()
    cases = {100: 1} if options.quick else CASES
    with TemporaryDirectory(dir=options.out) as folder, open_browser(Path(folder).absolute()) as browser:
        set_screen(browser, 390, 760, 2)
        return [
            figure
            for cell, minutes in cases.items()
            for figure in _measure(browser, cell, options.runs or minutes, options)
        ]


def _measure(browser: Any, cell: float, minutes: int, options: Options) -> list[Figure]:
    from aas_ros.ros.area_search_node import STATUS_SECONDS
    from aas_ros.ros.sim.shore_feed import Feed

    values = {"targets": ["oxygen"], "oxygen.below": 5, "area.cell": cell, "sim.length_scale": 100}
    values |= {"sim.seed": options.seed, "end_when_unflagged": 0, "boat.endurance_minutes": minutes + 60}
    feed = Feed(World(parse(values), shapely.box(0, 0, 1000, 1000)))
    feed.simulation.start()
    name = f"{len(feed.mission.site.regions):,} regions:"
    with closing(Rig(feed.picture)) as rig:
        rates = asyncio.run(_watch(rig, feed, minutes))
        before = rig.link.bytes
        browser.get(rig.address())
        browser.execute_async_script(SHOWN, feed.picture.parts.since(0)[1]["status"]["title"])
        loaded = rig.link.bytes - before
        delays = [_delay(browser, rig, number) for number in range(2 if options.quick else CHANGES)]
        frame = browser.execute_async_script(PANNED, FRAMES)
        browser.get("about:blank")
    return [
        Figure(f"{name} to load, after {minutes} min", loaded / 1000, "kB"),
        Figure(f"{name} traffic both ways with TCP/IP headers, mean", rates.mean() / 1000, "kbit/s"),
        Figure(f"{name} traffic, busiest minute", rates.max() / 1000, "kbit/s"),
        Figure(f"{name} longest time from a change to the screen", STATUS_SECONDS + max(delays), "s"),
        Figure(f"{name} one frame of panning and zooming", frame, "ms"),
    ]


async def _watch(rig: Rig, feed: Any, minutes: int) -> np.ndarray:
    """Bits per second in each minute, asking as the page does. The mission's clock sets the pace."""
    rig.server.update_seconds, totals = 0.0, [0]
    async with aiohttp.ClientSession() as session, session.ws_connect(rig.address("updates"), compress=15) as channel:
        update = {"run": "", "version": 0}
        for _ in range(minutes):
            for _ in range(round(60 / UPDATE_SECONDS)):
                feed.advance(UPDATE_SECONDS)
                await channel.send_str(json.dumps([update["run"], update["version"], "oxygen", 0]))
                update = await channel.receive_json()
            totals.append(rig.link.bytes + PACKET_BYTES * rig.link.packets)
    rig.server.update_seconds = UPDATE_SECONDS
    return 8 * np.diff(totals) / 60


def _delay(browser: Any, rig: Rig, number: int) -> float:
    """Seconds until a new status, with every verdict changed, has been drawn."""
    time.sleep(UPDATE_SECONDS * number / CHANGES)  # so that changes fall at every moment between two updates
    parts, title, changed = rig.picture.parts, f"Change {number}", time.time()
    now = parts.since(0)[1]
    parts.put("verdicts/oxygen", "fc"[number % 2] * len(now["verdicts/oxygen"]))
    parts.put("status", now["status"] | {"title": title})
    return browser.execute_async_script(SHOWN, title) - changed
