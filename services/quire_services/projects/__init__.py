"""A project's own files: registry, categories, DNA, blueprints, drift and lineage."""
