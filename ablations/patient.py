"""The patient stop rule, which sits out a jump of the loss where the paper's rule ends training at the first."""

from collections.abc import Mapping

from original_port.npp import NPP

PATIENCE = 15  # epochs: the paper's first look for a plateau, so that this rule never stops before the paper's


class PatientNPP(NPP):
    """The paper's model and protocol, but for when training stops."""

    class CustomEarlyStopping(NPP.CustomEarlyStopping):
        """Stops only when the best validation loss has gained less than 0.001 in `PATIENCE` epochs, and restores it."""

        def on_epoch_end(self, epoch: int, logs: Mapping[str, float]) -> None:
            super().on_epoch_end(epoch, logs)
            stalled = epoch >= PATIENCE and self.best_val_loss >= self.best_by_epoch[-PATIENCE - 1] - 0.001
            self.stop_reason = "plateau" if stalled else "max_epochs"
            self.model.stop_training = stalled
