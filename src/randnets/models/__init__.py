"""Scikit-learn estimators under the names that the papers use."""
