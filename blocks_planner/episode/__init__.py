"""Scenarios, the lock-step runner, recordings and campaigns."""
