"""What a model remembers of the past: a list of feature blocks, advanced over batches of events."""

from tf_tpp.models.history.batch import NO_EVENT, EventBatch
from tf_tpp.models.history.blocks import FeatureBlock, History

__all__ = ["NO_EVENT", "EventBatch", "FeatureBlock", "History"]
