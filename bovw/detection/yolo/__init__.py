"""A one-stage detector (Redmon et al. 2016; Redmon and Farhadi 2017). It needs PyTorch.

One pass of a convolutional network predicts all of a picture's boxes. Start with `grid.py`, which
says what the network puts out, then `loss.py` and `training.py`.
"""
