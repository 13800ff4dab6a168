"""Every kind of file that is read or written, each in one place."""
