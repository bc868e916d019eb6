"""Covariance functions: one stationary kernel, and pieces that wrap it."""

from nextpoint.gp.kernels.base import Gradients, Kernel, Piece
from nextpoint.gp.kernels.lengths import LengthScales
from nextpoint.gp.kernels.profiles import PROFILES
from nextpoint.gp.kernels.stationary import Stationary

__all__ = ["PROFILES", "Gradients", "Kernel", "LengthScales", "Piece", "Stationary"]
