"""Runs the decisions of `dispatcher.multicluster` as controllers. Start with `dispatcher`."""
