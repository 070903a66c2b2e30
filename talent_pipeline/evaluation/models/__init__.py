"""The grading models, one to a file, and the searches that start or tune them."""
