"""The general path: any transformers model, on a CPU or a GPU."""
