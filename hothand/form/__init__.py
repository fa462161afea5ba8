"""Latent-form models: specification, likelihood, fitting, decoding and particles."""
