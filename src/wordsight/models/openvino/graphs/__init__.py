"""The tuned architectures, written as OpenVINO graphs from a checkpoint's tensors."""
