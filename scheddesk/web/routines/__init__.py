"""The list of routines, the page of each, and the form that makes and edits them."""
