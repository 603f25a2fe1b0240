"""The pages that import routines and holidays, and the export."""
