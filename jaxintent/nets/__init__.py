"""Neural networks, each a differentiable function of its parameters."""
