"""Dictionaries that keep their order."""

from collections import OrderedDict, defaultdict

__all__ = ["DefaultOrderedDict", "OrderedDict"]

DefaultOrderedDict = defaultdict
