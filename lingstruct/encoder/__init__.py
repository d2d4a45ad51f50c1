"""Pretrained transformers. torch and transformers are imported only when one runs."""
