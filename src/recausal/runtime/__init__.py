"""Runtime support: errors, seeds, progress reporting, threads and JIT compilation."""
