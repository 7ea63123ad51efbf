"""Read the numbers, measures, prices and times of a pair, and compare them at their linked places."""
