"""Finding passages in documents."""
