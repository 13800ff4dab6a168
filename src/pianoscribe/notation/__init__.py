"""From a performance to a score: a network reads the notes, and searches make it consistent."""
