"""Classify Caltech101 with a bag of visual words. `python main.py --help` lists the options.

The method has four stages: dense SIFT, k-means, histograms and SVMs. To read them, open
bovw/classification/training.py, whose function `fit` runs them in order.
"""

class_indices = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20]  # fold 2; any two or more of 1 to 101
data_path = "101_ObjectCategories"  # beside this file; left as it is, it is downloaded if absent

if __name__ == "__main__":
    from bovw.cli import run_script

    run_script(class_indices, data_path, script=__file__)
