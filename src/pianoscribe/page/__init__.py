"""An HTML page on which to hear and check a transcription. Its scripts only show and play."""
