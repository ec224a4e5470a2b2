import json, os
_V = json.loads(os.environ.get("TUNE", "{}"))
def P(name, default):  # type: ignore
    return _V.get(name, default)
