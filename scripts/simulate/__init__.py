"""A model of PyTorch's caching allocator, for tests that make their snapshots as they run.

Unlike scripts/gpu-mock, it needs no PyTorch, and it knows every block after every event.
"""
