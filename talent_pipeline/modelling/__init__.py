"""What all workloads share: the model protocol, trials, selection, saving, training and boosted trees."""
