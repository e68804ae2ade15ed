"""The branching model: a count is the sum of its binomially thinned parents and of independent noise."""
