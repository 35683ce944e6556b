"""The tuned CPU path: T5, Llama and SmolVLM as OpenVINO graphs with int8 weights."""
