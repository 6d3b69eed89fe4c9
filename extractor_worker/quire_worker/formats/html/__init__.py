"""Web pages, and the HTML in mail, books and exports."""
