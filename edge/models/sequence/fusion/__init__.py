"""The runtime of `hoghof-svm`, `vgg-lstm` and `fusion`."""
