"""The typed boundary between a Python program and a language model."""
