"""The semi-CRF layer: `general` for any interval scores, `linear` for factorised ones."""
