"""The shapes of a video's edges, and how long they stay (Roy, chapter 3)."""

from itertools import pairwise

import cv2
import numpy as np

from framegrep.video.snapshots import snapshots
from pipeline.detect import Image
from pipeline.errors import UnreadableError
from pipeline.media import MediaInfo

SAMPLES = 8
MOMENT = 0.4  # seconds; long enough for a walker or a camera to move
UNSEEKABLE_SECONDS = 120  # how much is looked at of a file that must be decoded from its start
AREA = 320 * 180  # pixels; shapes, not textures
SHORTEST_EDGE = 10  # pixels
STRAIGHT = 0.1  # a straight edge's spread across, against its spread along
BUSY = 0.15  # the share of edge pixels in foliage or a crowd
FLAT = 12  # grey levels from the commonest


def edge_features(source: str, media: MediaInfo) -> dict[str, float]:
    """Measures from 0 to 1, taken at pairs of frames spread over the video."""
    seconds = media.duration if media.duration is not None else UNSEEKABLE_SECONDS
    seconds = seconds if media.shardable else min(seconds, UNSEEKABLE_SECONDS)
    starts = np.linspace(0, max(seconds - MOMENT, 0), 2 * SAMPLES + 1)[1::2].tolist()
    times = starts + [start + MOMENT for start in starts]
    pictures = {
        time: _small(picture) for time, picture in snapshots(source, media, media.streams[0], times)
    }
    if not pictures:
        raise UnreadableError("no picture could be decoded")
    edges = {time: cv2.Canny(picture, 60, 160) for time, picture in pictures.items()}
    shown = [start for start in starts if start in edges] or list(edges)
    shapes = [_shapes(pictures[time], edges[time]) for time in shown]
    soon = [_kept(edges[time], edges.get(time + MOMENT, edges[time])) for time in shown]
    later = [_kept(edges[one], edges[other]) for one, other in pairwise(shown)] or [1.0]
    return {name: float(np.mean([shape[name] for shape in shapes])) for name in shapes[0]} | {
        "steady": float(np.mean(soon)),
        "lasting": float(np.mean(later)),
        "fixed": _kept(edges[shown[0]], *(edges[time] for time in shown)),
    }


def _small(picture: Image) -> Image:
    scale = (AREA / picture.shape[0] / picture.shape[1]) ** 0.5
    size = [max(8, round(side * scale)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _shapes(picture: Image, edges: Image) -> dict[str, float]:
    """The shares of edge pixels in straight, looped and upright or level edges."""
    contours, _ = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    straight = looped = total = 0
    for contour in (contour for contour in contours if len(contour) >= 2 * SHORTEST_EDGE):
        across, along = sorted(cv2.minAreaRect(contour)[1])
        total += len(contour)
        straight += len(contour) * (across < STRAIGHT * along)
        looped += len(contour) * (cv2.contourArea(contour) > len(contour))
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    dx, dy = (np.abs(slope[edges > 0].astype(int)) for slope in cv2.spatialGradient(grey))
    ground = np.bincount(np.asarray(grey, np.uint8).ravel()).argmax()
    return {
        "busy": min(len(dx) / edges.size / BUSY, 1),
        "straight": straight / max(total, 1),
        "looped": looped / max(total, 1),
        "upright": np.count_nonzero(dx > 3 * dy) / max(len(dx), 1),
        "level": np.count_nonzero(dy > 3 * dx) / max(len(dx), 1),
        "flat": float(np.mean(np.abs(grey.astype(int) - ground) <= FLAT)),
    }


def _kept(edges: Image, *others: Image) -> float:
    """The share of edge pixels that all the other pictures have too, to within a pixel."""
    near = np.all([cv2.dilate(other, np.ones((3, 3), np.uint8)) for other in others], axis=0)
    return float(near[edges > 0].mean()) if edges.any() else 1.0
