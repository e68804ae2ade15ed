"""Graph types, algorithms on adjacency matrices, accuracy metrics, and background knowledge."""
