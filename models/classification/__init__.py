"""Backbones, heads, transfer learning and held-out evaluation."""
