"""What the passes beside a suspect stretch of readings say of it: it recurs, it is contradicted, or neither is known.

Constants were set on the made-up waters of test_screening.py, and checked by the `surveys` benchmark.
"""

from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree

from aas_ros.mission.sensors.suspects import Series, Shape, Suspects, indices, past_limit
from aas_ros.mission.site import Site
from aas_ros.settings import Target

POSTS_PER_CELL, LEAST_SPACING = 6, 4.0  # the track is thinned to posts: this many per cell, at least these metres apart
MOST_POSTS = 6_000  # past this the spacing doubles
PIECE_POSTS = 3  # a suspect is examined at every third post
NEIGHBOURS = 64  # posts heard at each: those within about two cells, which also allows for the delay of a pump
OWN_POSTS = 4  # before and after a post, these are its own pass
SAME_WATER = 3.0  # metres, about the error of a GPS
BESIDE_CELLS, FURTHEST_CELLS = 1.5, 3.0  # how far away a pass may be, to contradict and to confirm
SMALL_CELLS = 0.25  # a round patch narrower than this hardly moves a region's mean, so only a streak would matter
BACK_CELLS = 0.75  # a boat that went this far and came back has made two passes
ROUNDNESS = 0.8  # a real patch reaches sideways at least this share of the way to the nearer end of the pass through it
RESTING_METRES, RESTING_SPEED = 1.0, 0.1  # within either, the readings just before and after are of the same water
CHANCE_WIDTHS = 8  # tolerances of track in which a stray suspect would seem to confirm another
CROWDED = 0.3  # where small suspects would recur by chance this often, recurring says nothing of one alone


class Judgement(NamedTuple):
    """Indices into the series. The readings in neither are believed."""

    doubtful: np.ndarray
    rejected: np.ndarray
    shapes: np.ndarray  # of each rejected reading's suspect


class _Posts(NamedTuple):
    """The track thinned to p readings, with a new one at each end of a suspect."""

    first: np.ndarray  # (p,) index of the reading
    last: np.ndarray  # (p,) index of the last reading that it stands for
    points: np.ndarray  # (p, 2)
    suspect: np.ndarray  # (p,) the one that it lies in, or −1
    spacing: float


class _Testimony(NamedTuple):
    """What is seen to the left and right of q posts. Each array is (2, q)."""

    distance: np.ndarray  # to the nearest other pass by water; infinite without one that can be trusted
    opposed: np.ndarray  # that pass is on the other side of the limit
    offset: np.ndarray  # how far ahead or astern that pass reads alike; infinite if it does not
    alike: np.ndarray  # the suspect in which it does, or −1


def judge(series: Series, suspects: Suspects, target: Target, site: Site) -> Judgement:
    """Hear the passes beside each suspect."""
    posts, count = _thin(series, suspects, target, site.cell), len(suspects.first)
    starts, ends = (np.searchsorted(posts.first, ends, "right") - 1 for ends in (suspects.first, suspects.last))
    inside = indices(starts, ends)
    opens = inside[(inside - starts[posts.suspect[inside]]) % PIECE_POSTS == 0]
    owner = posts.suspect[opens]
    closes = np.minimum(opens + PIECE_POSTS - 1, ends[owner])
    pieces = (opens + closes) // 2
    heard = _hear(series, suspects, posts, pieces, target, site)

    def share(mask: Any) -> np.ndarray:
        """(k,): the mean over each suspect's pieces."""
        return np.bincount(owner, mask, count) / np.bincount(owner, minlength=count)

    width, seconds = _widths(series, suspects)
    small = width <= max(SMALL_CELLS * site.cell, 2 * SAME_WATER)
    gaps = np.hypot(*(posts.points[np.minimum(pieces + 1, len(posts.first) - 1)] - posts.points[pieces]).T)
    tolerance = np.where(small[owner], np.maximum(SAME_WATER, width[owner] / 2), np.maximum(posts.spacing, gaps / 2))

    # It recurs abeam, or equally far off on both sides: a slanting streak, or the zigzag that a delay makes.
    seen = np.isfinite(heard.offset)
    in_line = seen.all(axis=0) & (np.ptp(np.where(seen, heard.offset, 0), axis=0) <= tolerance)
    agrees = (heard.offset <= tolerance) | in_line
    recurs = share(agrees.any(axis=0)) >= 0.5
    cited = heard.alike[agrees & recurs[owner]]
    recurs[cited[cited >= 0]] = True
    real, crowded = _beyond_chance(series, suspects, posts, small, recurs, share(tolerance), ends - starts + 1)

    depth = np.minimum(*(np.hypot(*(posts.points[pieces] - posts.points[end[owner]]).T) for end in (starts, ends)))
    enclosed = (heard.distance <= ROUNDNESS * depth).all(axis=0)
    passed = heard.distance <= BESIDE_CELLS * site.cell
    resting = width <= np.fmax(RESTING_METRES, RESTING_SPEED * seconds)
    contradicted = np.where(
        small,
        resting | ((share(passed.any(axis=0)) > 0) & (~recurs | crowded)),
        (share(enclosed) > 0) & (share(seen.any(axis=0)) == 0) & ~recurs,
    )
    # A stretch that went far, and ended where it began, met the same edge twice.
    went = np.hypot(*(posts.points[pieces] - posts.points[starts[owner]]).T) > BACK_CELLS * site.cell
    real |= (share(went) > 0) & (suspects.tolerance > 0) & _ends_where_it_began(series, suspects, site.cell)
    believed = suspects.presumed | (real & ~(small & resting))
    rejected = contradicted & ~believed

    # A stretch that is believed as a whole is still doubted where the passes on both sides are across the limit.
    flagging = past_limit(series.values[posts.first[pieces]], target)
    disputed = heard.opposed.all(axis=0) & ~agrees.any(axis=0) & np.where(flagging, enclosed, passed.all(axis=0))
    whole = suspects.shape == Shape.EXCURSION  # a lag displaces its ends, so single pieces say little
    disputed = np.where(whole[owner], (share(disputed) >= 0.5)[owner], disputed)
    doubtful = np.where(believed[owner], disputed, ~rejected[owner])
    first, last = suspects.first[rejected], suspects.last[rejected]
    return Judgement(
        indices(posts.first[opens[doubtful]], posts.last[closes[doubtful]]),
        indices(first, last),
        suspects.shape[rejected].repeat(last - first + 1),
    )


def _thin(series: Series, suspects: Suspects, target: Target, cell: float) -> _Posts:
    spacing, count = max(cell / POSTS_PER_CELL, LEAST_SPACING), len(series.values)
    while True:
        x, y = np.floor(series.points / spacing).T
        opens = np.r_[True, (x[1:] != x[:-1]) | (y[1:] != y[:-1]), True]
        if (excess := np.count_nonzero(opens) / MOST_POSTS) <= 1 or spacing > cell:
            break
        spacing *= 2 ** min(np.ceil(np.log2(excess)), 3)
    opens[1:-1] |= series.streams[1:] != series.streams[:-1]
    opens[suspects.first] = opens[suspects.last + 1] = True
    first = np.flatnonzero(opens[:-1])
    suspect = np.searchsorted(suspects.first, first, "right") - 1
    suspect[first > suspects.last[suspect]] = -1
    source = first
    if target.delay and np.isfinite(series.times).all():  # the water was taken in that long before
        clock = series.times + (np.ptp(series.times) + 2 * target.delay) * series.streams
        source = np.searchsorted(clock, clock[first] - target.delay).clip(max=count - 1)
    return _Posts(first, np.r_[first[1:], count] - 1, series.points[source], suspect, spacing)


def _widths(series: Series, suspects: Suspects) -> tuple[np.ndarray, np.ndarray]:
    """The metres and the seconds from the reading before each suspect to the one after it."""
    first, last, streams = suspects.first, suspects.last, series.streams
    before, after = np.maximum(first - 1, 0), np.minimum(last + 1, len(streams) - 1)
    before = np.where(streams[before] == streams[first], before, first)
    after = np.where(streams[after] == streams[last], after, last)
    middle = (first + last) // 2
    return series.metres(before, middle) + series.metres(middle, after), series.times[after] - series.times[before]


def _ends_where_it_began(series: Series, suspects: Suspects, cell: float) -> np.ndarray:
    """(k,); False for a suspect that opens or closes its stream."""
    streams = np.r_[series.streams, -1]
    inside = streams[suspects.first - 1] == streams[suspects.last + 1]
    inside &= streams[suspects.first - 1] == streams[suspects.first]
    return inside & (series.metres(suspects.first, suspects.last) <= SMALL_CELLS * cell)


def _hear(
    series: Series,
    suspects: Suspects,
    posts: _Posts,
    pieces: np.ndarray,
    target: Target,
    site: Site,
) -> _Testimony:
    """Look sideways from the posts `pieces`."""
    count, rows, owner = len(posts.first), np.arange(len(pieces)), posts.suspect[pieces]
    places, values = posts.points[:, 0] + 1j * posts.points[:, 1], series.values[posts.first]
    _, near = cKDTree(posts.points).query(posts.points[pieces], np.arange(1, min(NEIGHBOURS, count) + 1))
    heading = np.angle(places[np.minimum(pieces + 1, count - 1)] - places[np.maximum(pieces - 1, 0)])
    relative = (places[near] - places[pieces, None]) * np.exp(-1j * heading)[:, None]
    along, across, distance = np.abs(relative.real), relative.imag, np.abs(relative)

    streams, suspect = series.streams[posts.first], posts.suspect[near]
    own = suspect == owner[:, None]
    elsewhere = (np.abs(near - pieces[:, None]) > OWN_POSTS) | (streams[near] != streams[pieces, None])
    elsewhere &= distance <= FURTHEST_CELLS * site.cell
    tolerance = suspects.tolerance[owner, None]
    like = elsewhere & ~own & (np.abs(values[near] - values[pieces, None]) <= tolerance)
    like &= (tolerance > 0) | (suspect >= 0)
    trusted, past = np.r_[suspects.presumed, True][posts.suspect], past_limit(values, target)
    shore = site.lake.boundary
    shapely.prepare(shore)

    def best(mask: np.ndarray, metres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In each row, the least `metres` within the mask and its post; infinite if none, or if land is in the way."""
        masked = np.where(mask, metres, np.inf)
        column = masked.argmin(axis=1)
        least, post = masked[rows, column], near[rows, column]
        found = np.flatnonzero(np.isfinite(least))
        sight = shapely.linestrings(np.stack([posts.points[pieces[found]], posts.points[post[found]]], axis=1))
        least[found[shapely.intersects(shore, sight)]] = np.inf
        return least, post

    sides = []
    for sideways in (across, -across):
        beside = (sideways >= along) | ((np.abs(across) <= SAME_WATER) & (along <= posts.spacing))
        away, post = best(elsewhere & beside, distance)
        on_that_pass = (sideways >= -SAME_WATER) & (sideways <= 1.3 * away[:, None] + posts.spacing)
        offset, alike = best(like & on_that_pass & ((sideways > SAME_WATER) | beside), along)
        away[~trusted[post] | (posts.suspect[post] == owner)] = np.inf
        sides.append((away, past[post] != past[pieces], offset, posts.suspect[alike]))
    return _Testimony(*map(np.array, zip(*sides, strict=True)))


def _beyond_chance(
    series: Series,
    suspects: Suspects,
    posts: _Posts,
    small: np.ndarray,
    recurs: np.ndarray,
    tolerance: np.ndarray,
    sizes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Which suspects recur for real, and which are of a kind so common that some must meet by chance. Both (k,).

    With m suspects of a kind covering the share c of L metres of track, one meets another by chance with probability
    p = 1 − exp(−8 m tolerance / L − 2 c). The kind is real if the share of it that recurs is nearer to 1 than to p.
    """
    rising = series.values[suspects.first] > series.values[np.maximum(suspects.first - 1, 0)]
    kind = 4 * np.where(suspects.shape == Shape.ZERO, 2, rising) + 2 * small + (suspects.tolerance > 0)
    members = np.bincount(kind)[kind]
    length = max(np.minimum(np.hypot(*np.diff(posts.points, axis=0).T), 10 * posts.spacing).sum(), posts.spacing)
    covered = np.bincount(kind, sizes * ~small)[kind] / len(posts.first)
    chance = 1 - np.exp(-CHANCE_WIDTHS * np.bincount(kind, tolerance)[kind] / length - 2 * covered)
    real = np.bincount(kind, recurs)[kind] / members >= (1 + chance) / 2
    return recurs & real, chance > CROWDED
