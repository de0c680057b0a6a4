"""The classifier's jobs, from a path to a result: run, tune, train, predict, evaluate and explain.

Python users call them as `bovw.run` and so on. A command calls the same steps, and in between it
checks the files that it will write. What was read, and any warning, goes to the logger "bovw".
"""
