"""The recipe of the bundled model: a frozen CLIP trunk, small adapters, and fakes made on the fly."""
