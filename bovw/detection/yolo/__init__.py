"""A one-stage detector (Redmon et al. 2016; Redmon and Farhadi 2017). It needs PyTorch."""
