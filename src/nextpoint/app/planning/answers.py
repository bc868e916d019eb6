"""Importing a module registers its answers."""

from nextpoint.app.planning import best, comparing, predicting, queries, views
from nextpoint.app.planning.answering import answer

__all__ = ["answer", "best", "comparing", "predicting", "queries", "views"]
