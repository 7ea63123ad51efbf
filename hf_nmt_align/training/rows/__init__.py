"""From the rows of a dataset, as text or as ids, to the ids and links that the trainer batches."""
