"""The probability generating function (PGF) method of Xiang et al. (2024)."""
