"""The flow that both trainable jobs share: select, tune, and compare with baselines."""
