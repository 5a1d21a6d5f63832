"""The timing model: a trace of a few workgroups, replayed through a model of the chip."""
