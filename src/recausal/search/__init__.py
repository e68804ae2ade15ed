"""Graph search algorithms. They depend on a score or a test, and not on the statistical model behind it."""
