"""A mission on a simulated clock, shown on a shore page through the search node's own messages."""

from typing import Any

from std_msgs.msg import Header

from aas_ros.ros.outputs import messages
from aas_ros.shore.picture import Picture
from aas_ros.sim.run import Simulation
from aas_ros.sim.world import World


class Feed:
    """The picture's clock is `now`, the mission's time in seconds."""

    def __init__(self, world: World) -> None:
        self.simulation, self.now = Simulation(world), 0.0
        self.picture = Picture(lambda: self.now)
        self.mission = mission = self.simulation.runner.mission
        self._regions = messages.RegionMessages(mission.site.regions, [each.name for each in mission.settings.targets])
        self._verdicts: object = None
        self.picture.show_site(messages.site_message(Header(), mission.site, mission.terms, []))

    def advance(self, seconds: float) -> Any:
        """Run on for so long, and show what the node would then publish. Returns the SearchStatus."""
        self.now += seconds
        while self.simulation.time < self.now:
            self.simulation.step()
        mission = self.mission
        if mission.verdicts and mission.verdicts is not self._verdicts:
            self._verdicts = mission.verdicts
            self.picture.show_regions(self._regions.message(Header(), mission.verdicts))
        status = messages.status_message(Header(), self.simulation.runner.status(), mission.verdicts, mission.settings)
        self.picture.show_status(status)
        return status
