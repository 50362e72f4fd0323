"""`python -m ablations.gpu_trial`: compute on the first visible GPU, or fail with TensorFlow's reasons."""

import os
import sys

from original_port.startup import start_tensorflow


def main() -> None:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "0"
    if not (name := start_tensorflow(quiet=False)):
        sys.exit("it finds no GPU, as happens without the CUDA libraries of the `gpu` extra or with an old driver")
    import tensorflow as tf

    tf.config.set_soft_device_placement(False)
    with tf.device("GPU:0"):  # a GPU that is listed may still be taken, or too new for TensorFlow's kernels
        tf.tanh(tf.ones((8, 8)) @ tf.ones((8, 8))).numpy()
    print(f"TensorFlow computes on {name}.")


if __name__ == "__main__":
    main()
