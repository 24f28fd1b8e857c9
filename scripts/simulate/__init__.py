"""A seeded generator of PyTorch allocator snapshots, with the true figures beside them."""
