"""`zxrepl-fx`, which stands in for Fuchsia's `fx debug`."""
