"""Forecast counts with Chronos-2, on one thread. Reads a job as JSON on standard input and prints the result as JSON.

A job has the quantiles' `levels` and some `tasks`, each with its `past` counts and the number of periods `ahead`.
"""

import json
import sys

import numpy as np
import torch
from chronos import Chronos2Pipeline


def main() -> None:
    job, answers = json.load(sys.stdin), []
    torch.set_num_threads(1)
    model = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    for task in job["tasks"]:
        [quantiles], _ = model.predict_quantiles(
            [np.array(task["past"], "float32")], prediction_length=task["ahead"], quantile_levels=job["levels"]
        )
        answers.append(quantiles[0].clamp(min=0).round().tolist())  # counts are whole, and never negative
    print(json.dumps({"quantiles": answers}))


if __name__ == "__main__":
    main()
