"""Importing a module registers its answers."""

from nextpoint.app.planning import best, comparing, predicting, queries, views
from nextpoint.app.planning.answering import answer
from nextpoint.app.planning.studies import running

__all__ = ["answer", "best", "comparing", "predicting", "queries", "running", "views"]
