"""Fit and score one of EasyTPP's models. Reads a job as JSON on standard input and prints the result as JSON.

The network and the loss are EasyTPP's. The loop is a plain one over tensors that were padded beforehand, which spares
the model the cost of EasyTPP's loader and metrics.
"""

import copy
import json
import sys
import time
import timeit
from typing import Any

import torch
from easy_tpp.config_factory import ModelConfig
from easy_tpp.model import FullyNN, IntensityFree
from torch.nn.utils.rnn import pad_sequence

MODELS = {
    "IntensityFree": (IntensityFree, {"num_mix_components": 16}),
    "FullyNN": (FullyNN, {"num_mlp_layers": 2, "proper_marked_intensities": True}),
}
PATIENCE, MAX_EPOCHS = 12, 300
Batch = dict[str, torch.Tensor]


def padded(sequences: list[dict[str, list[float]]], marks: int) -> Batch:
    gaps = pad_sequence([torch.tensor(s["gaps"]) for s in sequences], batch_first=True, padding_value=1.0)
    kinds = pad_sequence([torch.tensor(s["marks"]) for s in sequences], batch_first=True, padding_value=marks)
    return {"time_seqs": gaps.cumsum(1), "time_delta_seqs": gaps, "type_seqs": kinds, "seq_non_pad_mask": kinds < marks}


def evaluate(model: Any, batch: Batch) -> tuple[float, int]:
    with torch.set_grad_enabled(isinstance(model, FullyNN)):  # its intensity is a gradient
        loss, _ = model.loglike_loss(**batch)
    return loss.item(), int(batch["seq_non_pad_mask"][:, 1:].sum())


def build(job: dict[str, Any], train: Batch) -> Any:
    kind, specs = MODELS[job["model"]]
    marks = {"num_event_types": job["marks"], "num_event_types_pad": job["marks"] + 1, "event_pad_index": job["marks"]}
    config = ModelConfig(hidden_size=job["units"], rnn_type="GRU", num_layers=1, model_specs=specs, **marks)
    log_gaps = train["time_delta_seqs"][:, 1:][train["seq_non_pad_mask"][:, 1:]].clamp(min=1e-5).log()
    config.set("mean_log_inter_time", log_gaps.mean().item())
    config.set("std_log_inter_time", log_gaps.std().item())
    return kind(config)


def fit(job: dict[str, Any], model: Any, train: Batch, validation: Batch) -> dict[str, float]:
    """Leaves the best weights in the model. The epochs after the best one are not charged to it."""
    optimizer = torch.optim.Adam(model.parameters(), job["rate"])
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.3, patience=4)
    best, weights, began = {"validation": float("inf"), "epoch": 0}, {}, time.perf_counter()
    for epoch in range(1, MAX_EPOCHS + 1):
        for rows in torch.randperm(len(train["type_seqs"])).split(job["batch"]):
            loss, events = model.loglike_loss(**{name: part[rows] for name, part in train.items()})
            optimizer.zero_grad()
            (loss / events).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
        total, events = evaluate(model, validation)
        plateau.step(total / events)
        if total / events < best["validation"] - 0.0005:
            best = {"validation": total / events, "epoch": epoch, "fit": time.perf_counter() - began}
            weights = copy.deepcopy(model.state_dict())
        if epoch >= best["epoch"] + PATIENCE:
            break
    model.load_state_dict(weights)
    return best


def main() -> None:
    job = json.load(sys.stdin)
    torch.manual_seed(0)
    train, validation, test = (padded(job[part], job["marks"]) for part in ("train", "validation", "test"))
    model = build(job, train)
    result = fit(job, model, train, validation)
    quickest = min(timeit.repeat(lambda: evaluate(model, validation), repeat=5, number=1))
    result["score_rate"] = evaluate(model, validation)[1] / quickest
    total, events = evaluate(model, test)
    if job["history"]:  # the start of each test sequence, which is not scored
        earlier = evaluate(model, padded(job["history"], job["marks"]))
        total, events = total - earlier[0], events - earlier[1]
    print(json.dumps(result | {"nll": total / events, "events": events}))


if __name__ == "__main__":
    main()
