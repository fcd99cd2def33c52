"""Pretrained models, as their publishers save them."""
