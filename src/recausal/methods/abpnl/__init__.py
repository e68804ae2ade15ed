"""AbPNL (Uemura et al. 2022): PyTorch defines the model, and a numba kernel trains it."""
