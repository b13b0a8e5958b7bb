"""Explanatory linear models."""

from stackbike.regress.fit import Regression, regress

__all__ = ["Regression", "regress"]
