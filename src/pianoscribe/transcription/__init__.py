"""From audio to notes with a trained model: windows, network, decoder, finishing."""
