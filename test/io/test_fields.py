from types import SimpleNamespace as Message

import numpy as np
import pytest

from aas_ros.core.errors import InputError
from aas_ros.io.message_fields import FieldPath

SONDE = Message(
    name="exo",
    wet=True,
    pose=Message(z=1.5),
    data=np.array([40.0, 7.0], np.float32),
    parameters=bytes([223, 212]),
    channels=[Message(code=5, value=0.5), Message(code=9, value=2.5)],
)


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        (["pose.z"], 1.5),
        (["wet"], 1),
        (["data[1]"], 7),
        (["channels[0].value"], 0.5),
        (["data", 212], 7),
        (["channels.value", 9, "channels.code"], 2.5),
    ],
)
def test_a_number_is_found(arguments, value):
    assert FieldPath(*arguments).read(SONDE) == value


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["pose..z"], "not a field path"),
        (["pose.x"], "no field pose.x"),
        (["data[2]"], "no field data"),
        (["data"], "is an array"),
        (["name"], "not a number"),
        (["data", 1], "no code 1 in parameters, which has 223, 212"),
        (["pose.z", 212], "not arrays"),
    ],
)
def test_a_wrong_path_is_named(arguments, words):
    with pytest.raises(InputError, match=words):
        FieldPath(*arguments).read(SONDE)
