"""Rules for choosing the next readings, by name."""

from aas_ros.core.errors import InputError
from aas_ros.core.planning.policies.area import ActiveAreaSearch, Auto
from aas_ros.core.planning.policies.base import Policy
from aas_ros.core.planning.policies.baselines import (
    ExpectedImprovement,
    LevelSet,
    Random,
    SigmaOptimal,
    Uncertainty,
    UpperConfidenceBound,
)
from aas_ros.core.planning.policies.lawnmower import Lawnmower

POLICIES: dict[str, type[Policy]] = {
    "auto": Auto,
    "aas": ActiveAreaSearch,
    "lse": LevelSet,
    "uncertainty": Uncertainty,
    "random": Random,
    "ei": ExpectedImprovement,
    "ucb": UpperConfidenceBound,
    "sigma": SigmaOptimal,
    "lawnmower": Lawnmower,
}


def make_policy(policy: str | Policy) -> Policy:
    """The policy of that name, or the one that is given."""
    if isinstance(policy, Policy):
        return policy
    if not isinstance(policy, str) or policy not in POLICIES:
        raise InputError(f"unknown policy {policy!r}; choose from {', '.join(POLICIES)}, or pass a Policy")
    return POLICIES[policy]()
