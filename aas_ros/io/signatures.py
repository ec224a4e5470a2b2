"""Tell a file's format from its first bytes, so that one which is not read can be named."""

import re
from pathlib import Path

from aas_ros.io.text import reading_as

EXCEL, OLD_EXCEL, TIFF = "an Excel workbook", "an Excel 97 workbook", "a TIFF image"
_SIGNATURES = {
    rb"PK.{28}mimetypeapplication/vnd.oasis": "an OpenDocument file",
    rb"\xd0\xcf\x11\xe0|\x09[\0\x02\x04\x08][\x04-\x10]\0": OLD_EXCEL,
    rb"II[*+]\0|MM\0[*+]": TIFF,
    rb"CDF[\x01\x02\x05]": "a netCDF file",
    rb"\x89HDF": "a netCDF-4 or HDF5 file",
    rb"\x0e\x03\x13\x01": "an HDF4 file",
    rb"MATLAB \d": "a MATLAB file",
    rb"PAR1\x15": "a Parquet file",
    rb"ARROW1": "an Arrow file",
    rb"SQLite format 3": "an SQLite database",
    rb"....Standard (Jet|ACE) DB": "an Access database",
    rb"%PDF": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|....jP  ": "a picture",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a compressed file",
    rb"#ROSBAG V": "a ROS 1 bag",
    rb"\x89MCAP": "an MCAP file",
    rb"\xa3\x95\x80": "an ArduPilot DataFlash log",
    rb"\0[\x04-\x07].{6}[\xfd\xfe]": "a MAVLink telemetry log",
    rb"ULog\x01": "a PX4 log",
    rb".{8}\.FIT": "a Garmin FIT file",
    rb"\x93NUMPY": "a NumPy array",
    rb".{0,300}<\?mso-application": "an Excel 2003 XML file",
    rb".{0,300}<gpx\s": "a GPX track",
    rb".{0,300}<kml[\s>]": "a KML file",
    rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"': "a JSON file",
    rb"(?!\xff\xfe|\xfe\xff)([^\x01-\x08]*[\x01-\x08]){8}": "a binary file of an unknown format",
}
_ZIPPED = {".kmz": "a KMZ file", ".numbers": "a Numbers file", ".docx": "a Word document"}


def format_of(path: Path) -> str | None:
    """The name of a file's format, with its article. None for plain text and HTML."""
    with reading_as(path, "a file"), path.open("rb") as file:
        start = file.read(1024)
    kind = next((name for pattern, name in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL)), None)
    if start.startswith(b"PK\x03\x04") and b"vnd.oasis" not in start:
        return _ZIPPED.get(path.suffix.lower(), EXCEL)
    return kind
