"""Front ends: audio in, one row for each frame out."""
