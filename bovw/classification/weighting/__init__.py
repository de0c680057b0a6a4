"""Learning how much each channel counts, which is known as multiple kernel learning.

Only the presets `auto` and `pretrained` do this. `weigh.py` has the steps in order.
"""
