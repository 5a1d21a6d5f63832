"""The three kinds of device behind one protocol: `base.Device`."""
