"""From the files of graded people to examples to learn from."""
