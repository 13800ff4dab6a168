"""Making piano audio: music, instruments, and the rooms and microphones that they meet."""
