"""What stands between a real arm's drivers and the loop."""
