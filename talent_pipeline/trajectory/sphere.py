"""Positions as vectors from the Earth's centre, in km, so that poles and the antimeridian are nothing special."""

import numpy as np

from talent_pipeline.geography import EARTH_RADIUS_KM, distance_km, to_degrees


def length(vectors: np.ndarray) -> np.ndarray:
    """Length along the last axis. For a difference of two positions, the chord between them."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def on_surface(vectors: np.ndarray) -> np.ndarray:
    return vectors * (EARTH_RADIUS_KM / np.maximum(length(vectors), 1e-9))[..., None]


def apart_km(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Great-circle distance."""
    return distance_km(*to_degrees(a), *to_degrees(b))


def _compass(centre: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    up = on_surface(centre) / EARTH_RADIUS_KM
    lam = np.arctan2(up[..., 1], up[..., 0])
    east = np.stack([-np.sin(lam), np.cos(lam), np.zeros_like(lam)], axis=-1)
    return east, np.cross(up, east), up


def to_plane(centre: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Offsets from `centre` as east + i north, in km, true in distance and bearing (azimuthal equidistant)."""
    east, north, up = (np.einsum("...i,...i->...", axis, vectors) for axis in _compass(centre))
    across = np.hypot(east, north)
    return (east + 1j * north) * (EARTH_RADIUS_KM * np.arctan2(across, up) / np.maximum(across, 1e-9))


def from_plane(centre: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The inverse of `to_plane`."""
    east, north, up = _compass(centre)
    angle = np.abs(offsets) / EARTH_RADIUS_KM
    across = (offsets * np.sinc(angle / np.pi))[..., None]
    return up * (EARTH_RADIUS_KM * np.cos(angle))[..., None] + east * across.real + north * across.imag


def cell_ids(vectors: np.ndarray, size_km: float) -> np.ndarray:
    """The cube of a fixed grid that holds each position, as a number below 2**60. `size_km` is 0.0125 or more."""
    x, y, z = np.moveaxis(np.floor(vectors / size_km).astype(np.int64) + 2**19, -1, 0)
    return (x << 40) | (y << 20) | z
