"""What recipes share: the training loop, batching, augmentation, and fitting each stage."""
