"""Statistical and numerical routines that do not depend on graphs."""
