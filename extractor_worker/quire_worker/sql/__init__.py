"""Questions in SQL over the tables of documents."""
