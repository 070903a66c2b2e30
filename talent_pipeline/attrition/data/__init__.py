"""From the files of employees to examples to learn from."""
