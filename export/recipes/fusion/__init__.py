"""The `hoghof-svm`, `vgg-lstm` and `fusion` recipes."""
