"""Computing formulas: what a change reaches, and the results that can be vouched for."""
