"""One-versus-all support vector machines. Start reading at one_versus_all.py.

Throughout, shapes are given for N samples, D features and M classes.
"""
