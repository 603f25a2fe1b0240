"""The reports as tables, for the pages, the API and spreadsheets alike."""
