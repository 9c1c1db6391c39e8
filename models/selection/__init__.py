"""BRDA and its rivals, as scikit-learn feature selectors."""
